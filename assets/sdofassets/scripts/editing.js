// Reports a click that adds a point, a drag that moves one, and a click that removes one.

import {SHORTEST_DRAG_PIXELS, showPlot} from "sdof/plot.js"

const EDITING_KEYS = new Set(["Enter", "Delete", "Backspace", "Shift+ArrowLeft", "Shift+ArrowRight"])
const GRIP_PIXELS = {mouse: 11, other: 18}

/** @param {import("sdof/dom.js").Context} context */
export function render({model, el}) {
  const send = showPlot({model, el})
  let press // where the pointer went down, and the place of the dot that it holds

  // The pointer's place in the plot's units, and that of the dot under it.
  function locate({clientX, clientY, pointerType}) {
    const view = Bokeh.index.roots.find((root) => el.contains(root.el))
    if (!view) return {}
    const box = view.el.getBoundingClientRect(),
      {bbox, x_scale, y_scale} = view.frame
    const [sx, sy] = [clientX - box.left, clientY - box.top]
    const {x, y} = view.model.document.get_model_by_name("points").data
    const distances = Array.from(x, (_, i) => Math.hypot(x_scale.compute(x[i]) - sx, y_scale.compute(y[i]) - sy))
    const least = Math.min(...distances),
      isOn = least <= (GRIP_PIXELS[pointerType] ?? GRIP_PIXELS.other)
    const point = [x_scale.invert(sx), y_scale.invert(sy)]
    const row = distances.indexOf(least)
    return {view, point, dot: isOn ? [x[row], y[row]] : null, isInside: isOn || bbox.contains(sx, sy)}
  }

  const watch = (type, listener) => el.addEventListener(type, listener, {capture: true, passive: false})
  watch("pointerdown", (event) => {
    const {dot, isInside} = locate(event)
    press = isInside && event.isPrimary && !event.button ? {x: event.x, y: event.y, dot} : null
  })
  // A finger on a point drags it, and anywhere else it scrolls the page.
  watch("touchstart", (event) => press?.dot && event.preventDefault())
  watch("pointermove", (event) => {
    const {view, point, dot} = locate(event)
    if (view) view.canvas_view.events_el.style.setProperty("cursor", press?.dot || dot ? "move" : "copy", "important")
    if (!press) return
    press.isDrag ||= Math.hypot(event.x - press.x, event.y - press.y) >= SHORTEST_DRAG_PIXELS
    if (!press.isDrag || !press.dot) return
    send({edit: [press.dot, point]})
    press.dot = point
  })
  watch("pointerup", (event) => {
    if (press && !press.isDrag) send({edit: [press.dot, press.dot ? null : locate(event).point]})
    press = null
  })
  watch("pointercancel", () => (press = null))
  watch("keydown", (event) => {
    const key = `${event.shiftKey ? "Shift+" : ""}${event.key}`
    if (!EDITING_KEYS.has(key)) return
    event.preventDefault()
    event.stopImmediatePropagation()
    send({key})
  })
}
