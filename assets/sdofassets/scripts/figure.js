// Draws a `Figure`'s specification, as a Bokeh document of the browser's own, when it first has room.

import {create} from "sdof/dom.js"
import {readOnHover} from "sdof/hover.js"

export const USUAL_TEXT_PIXELS = 12
const TALL_LINES = 28

function discard(view) {
  const owner = view.model.document
  owner.clear()
  Bokeh.documents.splice(Bokeh.documents.indexOf(owner), 1)
}

export const textSize = (element) => parseFloat(getComputedStyle(element).fontSize) || USUAL_TEXT_PIXELS

// Returns the function that sizes a `figure`'s type, marks and lines as the styles of its `place` ask.
function scaler(figure, place) {
  let usual
  let shown = [USUAL_TEXT_PIXELS, 1].join()
  return () => {
    const text = textSize(place),
      stroke = +getComputedStyle(place).getPropertyValue("--stroke") || 1
    spaceTicks(figure, place, text)
    if (shown === [text, stroke].join()) return
    shown = [text, stroke].join()
    usual ??= [...figure.references()].flatMap((model) =>
      Object.keys(model.properties)
        .filter((name) => /font_size$|line_width$|^size$|^min_border_|standoff$|^major_tick_out$/.test(name))
        .map((name) => [model, name, model[name]]),
    )
    const growth = text / USUAL_TEXT_PIXELS
    const font = (size) => (parseFloat(size) ? `${Math.max(pixels(size) * growth, growth > 1 ? text : 0)}px` : size)
    const pixels = (size) => parseFloat(size) * (size.endsWith("pt") ? 4 / 3 : 1)
    for (const [model, name, value] of usual) {
      // Marks grow less than type, or a cloud of them would become a blot.
      const factor = name.endsWith("line_width") ? growth * stroke : name === "size" ? Math.sqrt(growth) : growth
      const round = /size$|width$/.test(name) ? Number : Math.round // borders and standoffs are whole pixels
      const scale = (each) => (typeof each === "string" ? font(each) : each && round(each * factor))
      if (value?.field && !name.endsWith("font_size")) {
        model[name] = {...value, transform: new Bokeh.Models.LinearInterpolator({x: [0, 1000], y: [0, 1000 * factor]})}
      } else if (value?.value !== undefined) model[name] = {...value, value: scale(value.value)}
      else model[name] = scale(value)
    }
  }
}

// A narrow figure has fewer ticks, so that their labels stay apart, and one that fills the window has more.
const usualTicks = new WeakMap()
function spaceTicks(figure, {offsetWidth, offsetHeight}, text) {
  const fitting = Math.max(Math.floor((offsetWidth / text - 7) / 4), 3)
  for (const [axis, most] of [
    [figure.below[0], fitting],
    [figure.left[0], Infinity],
  ]) {
    const ticker = axis?.ticker
    if (!ticker?.desired_num_ticks) continue
    if (!usualTicks.has(ticker)) usualTicks.set(ticker, ticker.desired_num_ticks)
    ticker.desired_num_ticks = Math.min(usualTicks.get(ticker) * (offsetHeight > TALL_LINES * text ? 2 : 1), most)
  }
}

// The figure that is `live` in `place`, drawn again out of sight by Bokeh's SVG backend.
async function drawVectors(specification, live, place) {
  const item = JSON.parse(specification),
    stage = document.createElement("div")
  item.doc.roots[0].attributes.output_backend = "svg"
  stage.style.cssText = `position: fixed; top: 0; visibility: hidden; width: ${place.offsetWidth}px; height: ${place.offsetHeight}px`
  document.body.append(stage)
  const [view] = (await Bokeh.embed.embed_item(item, stage)).roots
  const originals = new Map([...live.references()].map((model) => [model.id, model]))
  for (const model of view.model.references()) {
    const original = originals.get(model.id)
    for (const name of ["data", "indices", "start", "end", "axis_label"]) {
      if (original?.properties[name]?.dirty && name in model.properties) model[name] = original[name]
    }
  }
  scaler(view.model, place)()
  for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame)
  await view.ready
  const text = view.export("svg").ctx.get_serialized_svg(true)
  discard(view)
  stage.remove()
  return new DOMParser().parseFromString(text, "image/svg+xml").documentElement
}

// `prepare` is given each new figure's Bokeh model and view. Returns the function that hides a hover's reading.
export function showFigure({model, el}, prepare = (_figure, _view) => {}) {
  const place = create("div", {className: "canvas"})
  let queue = Promise.resolve()
  let view, drawn, rescale

  async function draw() {
    const specification = model.specification
    if (specification === drawn || !place.offsetWidth) return
    if (view) discard(view)
    view = rescale = null
    ;[view] = (await Bokeh.embed.embed_item(JSON.parse(specification), place)).roots
    prepare(view.model, view)
    rescale = scaler(view.model, place)
    restyle()
    const surface = view.canvas_view.events_el
    // Bokeh makes the canvas a nameless tab stop, and keeps every touch for its tools.
    surface.removeAttribute("tabindex")
    surface.style.touchAction = "pan-y pinch-zoom"
    drawn = specification
    el.toggleAttribute("data-drawn", drawn === model.specification)
  }

  function redraw() {
    el.toggleAttribute("data-drawn", drawn === model.specification)
    // The pause lets the browser paint and answer the visitor between figures.
    queue = queue
      .then(() => new Promise((resolve) => setTimeout(resolve)))
      .then(draw)
      .catch(reportError)
  }

  const restyle = () => place.offsetWidth && rescale?.()

  el.append(place)
  Object.assign(place, {asSvg: () => drawVectors(drawn, view.model, place)})
  const sizing = new ResizeObserver(() => (drawn === model.specification ? restyle() : redraw()))
  sizing.observe(place)
  model.on("specification", redraw)
  model.on("remove", () => {
    sizing.disconnect()
    if (view) discard(view)
  })
  return readOnHover(place, () => view)
}

export const render = (context) => void showFigure(context)
