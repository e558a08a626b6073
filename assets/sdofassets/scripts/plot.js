// Keeps a `Plot`'s figure in step with the server's picture, and reports the visitor's gestures.

import {connect, create, hostOf} from "sdof/dom.js"
import {showFigure, textSize, USUAL_TEXT_PIXELS} from "sdof/figure.js"

const KEYS = new Set(["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Escape"])
const NARROW_PIXELS = 600
export const SHORTEST_DRAG_PIXELS = 6

// By its clock, Bokeh drops a tap that comes within 0.3 s of another, and a tap or drag that starts with a pause.
function heedEveryGesture(view) {
  const gestures = view.canvas_view.ui_event_bus.ui_gestures
  Object.assign(gestures, {on_doubletap: gestures.on_tap, _start_timeout() {}})
}

/** @param {import("sdof/dom.js").Context} context */
export function showPlot({model, el}) {
  const shown = new Map()
  let figure, frame, xRange
  let isShowing = false
  let isScrolling = false
  let panned = [] // the windows that the server has yet to echo

  const {send, follow, isAnswered} = connect({model, el})

  function showLayers() {
    for (const [layer, columns] of Object.entries(model.columns)) {
      const data = {...columns, ...model.changes[layer]}
      const before = shown.get(layer)
      if (Object.keys(data).some((name) => data[name] !== before?.[name])) {
        figure.document.get_model_by_name(layer).data = data
        shown.set(layer, data)
      }
    }
  }

  function showAxes() {
    const {x_range, y_range, x_label, y_label, x_bounds = null, narrowest = null} = model.axes
    figure.x_range.setv({bounds: x_bounds, min_interval: narrowest})
    if (String(x_range) !== xRange) {
      xRange = String(x_range)
      // The echo of a pan is older than the pan itself, which may still be going on.
      const echoed = panned.lastIndexOf(xRange)
      panned = echoed < 0 ? [] : panned.slice(echoed + 1)
      if (echoed < 0) figure.x_range.setv({start: x_range[0], end: x_range[1]})
    }
    figure.y_range.setv({start: y_range[0], end: y_range[1]})
    figure.below[0].axis_label = x_label
    figure.left[0].axis_label = y_label
  }

  const selected = () => figure.document.get_model_by_name("segments").selected

  function showSelection() {
    if (!figure || !model.gestures.includes("selection") || !isAnswered()) return
    isShowing = true
    selected().indices = [...model.selection]
    isShowing = false
  }

  function show() {
    if (!figure || !model.axes) return
    hideReading()
    isShowing = true
    showLayers()
    showAxes()
    isShowing = false
    showSelection()
  }

  // Runs `report` once for all the changes that one gesture makes.
  function once(report) {
    let isDue = false
    return () => {
      if (isDue || isShowing) return
      isDue = true
      queueMicrotask(() => {
        isDue = false
        report()
      })
    }
  }

  const onEvent = (name, listener) => (figure.js_event_callbacks = {...figure.js_event_callbacks, [name]: [listener]})
  const listeners = {
    tap: () => onEvent("tap", ({x, y}) => send({tap: [x, y]})),
    span: () =>
      onEvent("selectiongeometry", ({geometry: {x0, x1, sx0, sx1}, final}) => {
        if (final && !isScrolling && Math.abs(sx1 - sx0) >= SHORTEST_DRAG_PIXELS) send({span: [x0, x1]})
      }),
    selection: () =>
      selected().properties.indices.change.connect(
        once(() => {
          const indices = [...selected().indices]
          // Dots overlap, and a tap should pick only the one on top.
          const selection = dragged < SHORTEST_DRAG_PIXELS && indices.length ? [Math.max(...indices)] : indices
          if (isScrolling) show()
          else send({selection})
        }),
      ),
    window: () => {
      const report = once(() => {
        const window = [figure.x_range.start, figure.x_range.end]
        panned.push(String(window))
        send({window})
      })
      for (const end of ["start", "end"]) figure.x_range.properties[end].change.connect(report)
      let narrow = false
      new ResizeObserver(() => {
        // Large type and thick lines crowd a plot as a small screen does.
        const least = (NARROW_PIXELS * textSize(el.querySelector(".canvas"))) / USUAL_TEXT_PIXELS
        if (!el.offsetWidth || narrow === el.offsetWidth < least) return
        narrow = !narrow
        send({narrow})
      }).observe(el)
    },
  }

  // When the browser takes a touch for scrolling, Bokeh ends its drag as if the finger had been lifted.
  let dragged = 0
  let origin
  const watch = (type, listener) => el.addEventListener(type, listener, {capture: true})
  watch("pointerdown", (event) => ([origin, dragged, isScrolling] = [event, 0, false]))
  watch("pointermove", ({x, y}) => {
    if (origin) dragged = Math.max(dragged, Math.hypot(x - origin.x, y - origin.y))
  })
  watch("pointerup", () => (origin = null))
  watch("pointercancel", () => (isScrolling = true))

  // A `Rig` or a `Clip` marks its moment with elements over the canvas, so that the figure is not painted again.
  let cursor
  hostOf(el).addEventListener("cursor", (event) => {
    if (!frame) return
    const {time, value} = /** @type {CustomEvent} */ (event).detail
    cursor ??= el.appendChild(create("div", {className: "cursor", innerHTML: "<i></i>"}))
    const {bbox, x_scale, y_scale} = frame()
    const [x, y] = [x_scale.compute(time), y_scale.compute(value)]
    cursor.hidden = !(x >= bbox.left && x <= bbox.right)
    cursor.firstChild.hidden = !(y >= bbox.top && y <= bbox.bottom)
    Object.assign(cursor.style, {height: `${bbox.height}px`, transform: `translate(${x}px, ${bbox.top}px)`})
    cursor.firstChild.style.transform = `translateY(${y - bbox.top}px)`
  })

  const hideReading = showFigure({model, el}, (root, view) => {
    figure = root
    frame = () => view.frame
    heedEveryGesture(view)
    show()
    for (const gesture of model.gestures) listeners[gesture]?.()
  })
  model.on(["columns", "changes", "axes"], once(show))
  follow(["selection"], showSelection)

  Object.assign(el, {role: model.keys ? "application" : "img", ariaLabel: `${model.description}. ${model.keys}`.trim()})
  if (model.keys) {
    el.tabIndex = 0
    el.append(create("span", {className: "keys", ariaHidden: "true", textContent: model.keys}))
    el.addEventListener("keydown", (event) => {
      if (!KEYS.has(event.key) || event.altKey || event.metaKey) return
      event.preventDefault()
      event.stopPropagation()
      send({key: event.key})
    })
  }
  return send
}

export const render = (context) => void showPlot(context)
