// BokehJS, which Panel loads before any component.
// biome-ignore lint/suspicious/noExplicitAny: the scripts reach into its views, whose types it does not publish
declare const Bokeh: any
