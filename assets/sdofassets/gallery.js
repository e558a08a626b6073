// Draws the server's finished plots, each in the element that it names, in place of the last run's.

export function render({model}) {
  const drawn = new Map()
  let queue = Promise.resolve()

  async function draw(plots) {
    for (const item of JSON.parse(plots)) {
      if (plots !== model.plots) return
      discard(drawn.get(item.target_id))
      const [view] = (await Bokeh.embed.embed_item(item)).roots
      drawn.set(item.target_id, view)
      // These plots take no input, so they need no tab stop.
      view.canvas_view.events_el.removeAttribute("tabindex")
      // Lets the browser paint and answer the visitor between plots.
      await new Promise((resolve) => setTimeout(resolve))
    }
    document.body.toggleAttribute("data-drawn", drawn.size > 0 && plots === model.plots)
  }

  function discard(view) {
    if (!view) return
    const owner = view.model.document
    owner.clear()
    Bokeh.documents.splice(Bokeh.documents.indexOf(owner), 1)
  }

  function redraw() {
    const plots = model.plots
    document.body.toggleAttribute("data-drawn", false)
    queue = queue.then(() => draw(plots)).catch(reportError)
  }

  model.on("plots", redraw)
  redraw()
}
