// Binds the page's plain HTML to the server's `Shell`. Text is only ever written as textContent.
// It is served as one module with lists.js and files.js.

const VIEW_KEYS = new Set(["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Escape"])
const PING_MILLISECONDS = 5000
const MOST_UNANSWERED_PINGS = 3

const all = (selector) => document.querySelectorAll(selector)

function nearestStop(stops, value) {
  const distances = stops.map((stop) => Math.abs(stop - value))
  return distances.indexOf(Math.min(...distances))
}

function createControl({key, label, unit, stops}, send) {
  const element = document.getElementById("control").content.firstElementChild.cloneNode(true)
  const [box, slider] = element.querySelectorAll("input")
  element.dataset.control = key
  element.querySelector(".unit").textContent = unit
  element.querySelector(".aside").dataset.text = `${key}_aside`
  Object.assign(element.querySelector("label"), {textContent: label, htmlFor: key})
  box.id = key
  slider.max = stops.length - 1
  slider.setAttribute("aria-label", label)

  let typing = false
  function show(value) {
    if (!typing) box.value = value
    slider.value = nearestStop(stops, value)
    slider.setAttribute("aria-valuetext", `${value} ${unit}`)
    slider.style.setProperty("--filled", `${(100 * slider.value) / slider.max}%`)
  }

  slider.addEventListener("input", () => {
    show(stops[slider.value])
    send("set", key, stops[slider.value])
  })
  box.addEventListener("input", () => (typing = true))
  box.addEventListener("blur", () => (typing = false))
  box.addEventListener("change", () => {
    typing = false
    send("set", key, box.value)
  })
  return {key, element, show}
}

function createSwitch({key, label}, send) {
  const element = document.getElementById("switch").content.firstElementChild.cloneNode(true)
  const box = element.querySelector("input")
  element.dataset.control = box.id = key
  element.append(label)
  box.addEventListener("change", () => send("set", key, box.checked ? "1" : "0"))
  return {key, element, show: (value) => (box.checked = value === "1")}
}

function showTexts(texts) {
  for (const element of all("[data-text]")) {
    const text = texts[element.dataset.text] ?? ""
    // Rewriting unchanged text would make a screen reader repeat it.
    if (element.textContent !== text) element.textContent = text
  }
  for (const element of all("[data-if]")) {
    const appears = element.hidden && texts[element.dataset.if]
    element.hidden = !texts[element.dataset.if]
    if (appears) element.querySelector("[data-focus]")?.focus()
  }
  for (const element of all("[data-unless]")) element.hidden = Boolean(texts[element.dataset.unless])
  for (const line of all("[data-points]")) line.setAttribute("points", texts[line.dataset.points] ?? "")
  for (const button of all("[data-expanded]")) button.ariaExpanded = Boolean(texts[button.dataset.expanded])
}

function showFields(values) {
  for (const field of all("[data-field]")) {
    if (!("typing" in field.dataset)) field.value = values[field.dataset.field] ?? ""
  }
}

function bindFields(send) {
  for (const field of all("[data-field]")) {
    field.addEventListener("input", () => (field.dataset.typing = ""))
    field.addEventListener("blur", () => delete field.dataset.typing)
    field.addEventListener("change", () => {
      delete field.dataset.typing
      send("set", field.dataset.field, field.value)
    })
  }
  for (const form of all("form[data-submit]")) {
    form.addEventListener("submit", (event) => {
      event.preventDefault()
      // Named fields travel together, as a query.
      const named = String(new URLSearchParams(new FormData(form)))
      send(form.dataset.submit, "", named || form.querySelector("input").value)
    })
  }
}

function showProgress(fraction) {
  for (const bar of all("progress")) {
    if (fraction > 0) bar.value = fraction
    else bar.removeAttribute("value")
  }
}

// Bokeh makes each canvas a nameless tab stop; the labelled element around it takes the keys instead.
function removeCanvasTabStops() {
  for (const view of Bokeh.index.all_views()) view.events_el?.removeAttribute("tabindex")
}

// A network that vanishes closes no socket for minutes, so the page asks whether the server is still there.
function watchConnection(model) {
  const root = document.documentElement.dataset
  let unanswered = 0
  setInterval(() => {
    if (root.connection === "lost") return
    if (unanswered++ >= MOST_UNANSWERED_PINGS) root.connection = "silent"
    model.send_msg({action: "ping"})
  }, PING_MILLISECONDS)
  return function heard() {
    unanswered = 0
    if (root.connection === "silent") delete root.connection
  }
}

// Puts this page's settings into the links that ask for them.
function carrySettings(query) {
  const settings = new URLSearchParams(query)
  for (const link of all("a[data-carry]")) {
    const target = new URLSearchParams({page: new URLSearchParams(link.search).get("page")})
    for (const key of link.dataset.carry.split(" ")) if (settings.has(key)) target.set(key, settings.get(key))
    link.setAttribute("href", `?${target}`)
  }
}

export function render({model}) {
  const page = document.getElementById("page")
  let controls = []
  let serial = 0
  let linkTimer

  function send(action, key = "", value = "") {
    page.toggleAttribute("data-busy", true)
    model.send_msg({action, key, value, serial: ++serial})
    return serial
  }

  function buildControls() {
    for (const {element} of controls) element.remove()
    controls = model.sliders.map((description) => {
      const control = (description.switch ? createSwitch : createControl)(description, send)
      document.getElementById(description.place ?? "controls")?.append(control.element)
      return control
    })
    showValues()
    showTexts(model.texts)
  }

  function showValues() {
    for (const {key, show} of controls) if (key in model.values) show(model.values[key])
    for (const select of all("[data-source]")) select.value = model.values.source
    showFields(model.values)
    showLists(model.lists, send)
  }

  function settle() {
    // An answer to an earlier action would pull a slider back from under the pointer.
    if (model.answered !== serial) return
    showValues()
    writeLink()
    carrySettings(model.query)
    page.toggleAttribute("data-busy", false)
    if (!page.hasAttribute("data-ready")) becomeReady()
  }

  function becomeReady() {
    page.toggleAttribute("data-ready", true)
    removeCanvasTabStops()
    // A file may have been chosen while the page was loading.
    document.querySelector("input[type=file]")?.dispatchEvent(new Event("change"))
  }

  function writeLink() {
    if (!model.query || location.search === `?${model.query}`) return
    try {
      history.replaceState(null, "", `?${model.query}`)
    } catch {
      // Browsers limit how often the address may change, and a long drag can reach that limit.
      clearTimeout(linkTimer)
      linkTimer = setTimeout(writeLink, 1000)
    }
  }

  for (const button of all("[data-action]")) {
    button.addEventListener("click", () => send(button.dataset.action, button.dataset.key, button.value))
  }
  for (const select of all("[data-source]")) {
    select.addEventListener("change", () => send("source", "", select.value))
  }
  for (const view of all("[data-view][tabindex]")) {
    view.addEventListener("keydown", (event) => {
      if (!VIEW_KEYS.has(event.key) || event.altKey || event.metaKey) return
      event.preventDefault()
      send("press", view.dataset.view, event.key)
    })
  }

  // Some figures are built after the page is ready.
  document.addEventListener("keydown", (event) => event.key === "Tab" && removeCanvasTabStops())
  bindFields(send)
  document.addEventListener("act", ({detail}) => send(detail.action, "", detail.value))
  const sendChunk = offerFiles(model, send)
  const heard = watchConnection(model)

  model.on("progress", () => showProgress(model.progress))
  model.on("lists", showValues)
  model.on("sliders", buildControls)
  model.on("texts", () => showTexts(model.texts))
  for (const name of ["values", "query", "answered"]) model.on(name, settle)
  model.on("msg:custom", (message) => {
    heard()
    if ("upload" in message) sendChunk(message)
    if ("filename" in message) save(message)
  })
  buildControls()
  settle()
}
