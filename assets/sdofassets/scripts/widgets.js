// The widgets of `components/widgets.py`. Each exported function is one's `render`.

import {connect, create} from "sdof/dom.js"

// `show` draws the server's state.
function bind({model, el}, show) {
  const {send, drag, follow} = connect({model, el})
  follow(["label", "text", "unit", "stops"], show)
  // JupyterLab cannot see an input inside a shadow root, and would take its keys for shortcuts.
  el.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.stopPropagation())
  show()
  return {send: (input) => send({input}), drag: (input) => drag({input})}
}

function textBox(model, send) {
  const box = create("input", {type: "text", id: model.key, inputMode: model.keyboard, autocomplete: "off"})
  let isTyping = false
  box.addEventListener("input", () => (isTyping = true))
  box.addEventListener("blur", () => (isTyping = false))
  box.addEventListener("change", () => {
    isTyping = false
    send(box.value)
  })
  function showText(text) {
    if (!isTyping) box.value = text
  }
  return {box, showText}
}

export function slider(context) {
  const {model} = context
  const {box, showText} = textBox(model, (text) => link.send(text))
  const range = create("input", {type: "range", min: "0", step: "1"})
  const label = create("label", {htmlFor: model.key})
  const unit = create("span", {className: "unit"})

  function show(text) {
    const stops = JSON.parse(model.stops)
    const distances = stops.map((stop) => Math.abs(stop - text))
    label.textContent = range.ariaLabel = model.label
    unit.textContent = model.unit
    showText(text)
    range.max = String(stops.length - 1)
    range.valueAsNumber = distances.indexOf(Math.min(...distances))
    range.ariaValueText = `${text} ${model.unit}`
    range.style.setProperty("--filled", `${(100 * range.valueAsNumber) / (stops.length - 1)}%`)
  }

  const link = bind(context, () => show(model.text))
  range.addEventListener("input", () => {
    const text = JSON.parse(model.stops)[range.value]
    show(text)
    link.drag(text)
  })
  return create("div", {className: "scale"}, label, create("span", {}, box, unit), range)
}

export function field(context) {
  const {model} = context
  const {box, showText} = textBox(model, (text) => link.send(text))
  const link = bind(context, () => {
    Object.assign(box, {ariaLabel: model.label, placeholder: model.placeholder})
    showText(model.text)
  })
  if (model.autofocus) new ResizeObserver(() => box.offsetWidth && box.focus()).observe(box)
  return box
}

export function checkbox(context) {
  const {model} = context
  const box = create("input", {type: "checkbox", id: model.key})
  const {send} = bind(context, () => (box.checked = model.value))
  box.addEventListener("change", () => send(box.checked ? "1" : "0"))
  return create("label", {className: "tick"}, box, model.label)
}

export function menu(context) {
  const {model} = context
  const select = create("select", {id: model.key, ariaLabel: model.label})
  let listed
  const {send} = bind(context, () => {
    if (model.stops !== listed) {
      listed = model.stops
      select.replaceChildren(...JSON.parse(listed).map((label, index) => create("option", {value: index}, label)))
    }
    select.value = model.text
  })
  select.addEventListener("change", () => send(select.value))
  return select
}
