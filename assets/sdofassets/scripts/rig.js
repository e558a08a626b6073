// Draws a `Rig`, and plays its motion. Nothing travels to the server until the visitor lets go of the mass.

import {connect, hostOf, isShown, markMoment} from "sdof/dom.js"
import {createSpeaker} from "sdof/speaker.js"

const FRAME_MILLISECONDS = 30
const BUSY_FRAME_MILLISECONDS = 160
const LONGEST_FRAME_MILLISECONDS = 100 // so that a tab that was hidden resumes where it stopped
const WATCH_MILLISECONDS = 200
const KEY_PULL = 0.25 // of the reach
const PARTS = `
  <path class="rest"/><path class="hatching"/><path class="support"/>
  <rect class="oil"/><path class="cylinder"/><path class="spring"/>
  <text class="k"></text><text class="c"></text>
  <g class="moving">
    <path class="rod"/><path class="piston"/><path class="force"/>
    <g class="mass"><rect class="grip"/><rect class="block"/><text class="m"></text></g>
  </g>`

// The Catmull–Rom curve, which passes through every sample. A missing sample gives NaN.
function between(values, index) {
  const whole = Math.floor(index),
    part = index - whole
  const [before, from, to, after] = [-1, 0, 1, 2].map(
    (step) => values[Math.min(Math.max(whole + step, 0), values.length - 1)],
  )
  if (!part) return from
  if (Number.isNaN(before + after)) return from + part * (to - from)
  const cubic = 3 * (from - to) + after - before
  return from + 0.5 * part * (to - before + part * (2 * before - 5 * from + 4 * to - after + part * cubic))
}

// Lays the parts out in the pixels of `svg`, and returns the function that moves them.
function build(svg, {width, height, text}, {mass, stiffness, damping, labels}) {
  const part = (name) => svg.querySelector(`.${name}`)
  function set(name, values) {
    for (const [key, value] of Object.entries(values)) part(name).setAttribute(key, value)
  }
  const unit = Math.min(height / 190, width / 200, Math.max((width - 9 * text) / 92, 0.6), 2.6),
    middle = width / 2,
    ceiling = 9 * unit
  const block = {width: (86 + 30 * mass) * unit, height: (22 + 18 * mass) * unit}
  // The piston stays inside the cylinder and the mass below it, so the stroke fits into the height twice.
  const travel = Math.min((height - ceiling - 58 * unit) / 4, 90 * unit)
  const mouth = ceiling + 2 * travel + 12 * unit,
    rest = mouth + travel + 4 * unit
  const [left, right] = [middle - 25 * unit, middle + 25 * unit]
  const bore = (6 + 8 * damping) * unit,
    coil = (9 + 4 * stiffness) * unit,
    turns = Math.round(9 - 4 * stiffness)
  const plunger = ceiling + travel + 8 * unit - rest

  svg.style.setProperty("--unit", `${unit}px`)
  set("support", {d: `M${middle - 62 * unit} ${ceiling}h${124 * unit}`})
  set("hatching", {
    d: Array.from({length: 13}, (_, i) => `M${middle + (10 * i - 62) * unit} ${ceiling}l${6 * unit} ${-7 * unit}`).join(
      "",
    ),
  })
  set("rest", {d: `M${middle - 84 * unit} ${rest + block.height / 2}h${168 * unit}`})
  set("oil", {
    x: right - bore,
    y: ceiling + 4 * unit,
    width: 2 * bore,
    height: mouth - ceiling - 4 * unit,
    opacity: 0.12 + 0.8 * damping,
  })
  set("cylinder", {
    d: `M${right} ${ceiling}v${4 * unit}M${right - bore} ${mouth}V${ceiling + 4 * unit}h${2 * bore}V${mouth}`,
  })
  set("rod", {d: `M${right} 0V${plunger}`})
  set("piston", {
    d: `M${right - bore + 2 * unit} ${plunger}h${2 * bore - 4 * unit}`,
    "stroke-width": (3 + 3 * damping) * unit,
  })
  set("spring", {"stroke-width": (1.2 + 3 * stiffness) * unit})
  set("block", {x: middle - block.width / 2, ...block, rx: 5 * unit})
  set("grip", {x: middle - block.width / 2, y: block.height / 2 - 24, width: block.width, height: 48})
  set("m", {x: middle, y: block.height / 2})
  set("k", {x: left - coil - 7 * unit, y: ceiling + travel})
  set("c", {x: right + bore + 7 * unit, y: ceiling + travel})
  for (const [index, name] of ["m", "k", "c"].entries()) part(name).textContent = labels[index]
  const [spring, moving, arrow] = ["spring", "moving", "force"].map(part)

  // Both are shares of their reach, and positive upwards.
  function move(position, force) {
    const top = rest - position * travel,
      lead = 5 * unit,
      pitch = (top - ceiling - 2 * lead) / (2 * turns)
    const zigzag = Array.from(
      {length: 2 * turns},
      (_, i) => `L${left + (i % 2 ? coil : -coil)} ${ceiling + lead + (i + 0.5) * pitch}`,
    )
    spring.setAttribute("d", `M${left} ${ceiling}v${lead}${zigzag.join("")}L${left} ${top - lead}V${top}`)
    moving.setAttribute("transform", `translate(0 ${top})`)
    const length = -force * travel,
      head = Math.sign(length) * Math.min(Math.abs(length), 7 * unit)
    const start = `M${middle + block.width / 2 + 11 * unit} ${block.height / 2}`
    arrow.setAttribute(
      "d",
      force ? `${start}v${length}m${-0.7 * head} ${-head}l${0.7 * head} ${head}l${0.7 * head} ${-head}` : "",
    )
  }
  return {move, travel}
}

/** @param {import("sdof/dom.js").Context} context */
export function render({model, el}) {
  el.innerHTML = `<svg role="img">${PARTS}</svg><div class="player"><button id="play"></button><span></span><button id="listen"></button></div>`
  const speaker = createSpeaker()
  const svg = el.querySelector("svg")
  const [button, listen] = el.querySelectorAll("button")
  const caption = el.querySelector("span")
  const handle = /** @type {SVGGElement} */ (el.querySelector(".mass"))
  const calm = matchMedia("(prefers-reduced-motion: reduce)")
  let drawing, size, frame, timer, last, take, grabbed, watch, shownAt
  let index = 0 // of the sample on show, with its fraction
  let position = 0
  let held = null // where the visitor holds the mass, until the motion that follows has come
  let isPulled = false // until they let go; the answer to an earlier pull must not take the mass from them
  let isPlaying = !calm.matches
  let isInSight = false
  let isListening = false

  const {send} = connect({model, el})

  function showPlayer() {
    listen.hidden = !model.audible
    listen.textContent = isListening ? "Mute" : "Listen"
    caption.textContent = (isListening && model.sound?.caption) || model.caption
  }

  function hear(wanted) {
    if (isListening === wanted) return
    isListening = wanted
    if (wanted) speaker.wake()
    else speaker.stop()
    // On another page there would be no button to stop it.
    clearInterval(watch)
    if (wanted) watch = setInterval(() => isShown(svg) || hear(false), WATCH_MILLISECONDS)
    showPlayer()
    send({listening: wanted})
  }

  const clamp = (share) => Math.min(Math.max(share, -1), 1)
  const end = () => (model.motion?.values.length ?? 1) - 1
  const isOver = () => !model.motion || (!model.motion.repeats && index >= end())

  function show() {
    const {values, force, start, sample_rate, centre, reach} = model.motion ?? {}
    const isMoving = values && held === null
    const time = isMoving ? start + index / sample_rate : NaN,
      value = isMoving ? between(values, index) : NaN
    if (!isMoving) position = held ?? 0
    else if (!Number.isNaN(value)) position = clamp((value - centre) / reach)
    drawing?.move(position, isMoving && force ? clamp(between(force, index)) : 0)
    shownAt = performance.now()
    const moment = {time, value, position}
    Object.assign(el, {moment})
    markMoment({model, el}, moment)
  }

  function advance(now) {
    const {sample_rate, speed, repeats} = model.motion
    index += (Math.min(now - (last ?? now), LONGEST_FRAME_MILLISECONDS) / 1000) * speed * sample_rate
    if (index > end()) index = repeats ? 0 : end()
    last = now
    // While a slider waits for its answer, the plots have first call on the browser.
    const isPageBusy = hostOf(el).parentElement?.hasAttribute("data-busy")
    if (!isPageBusy || now - shownAt > BUSY_FRAME_MILLISECONDS || isOver()) show()
    if (isOver()) schedule()
    else timer = setTimeout(() => (frame = requestAnimationFrame(advance)), FRAME_MILLISECONDS - 8)
  }

  function schedule() {
    cancelAnimationFrame(frame)
    clearTimeout(timer)
    last = null
    button.textContent = model.motion && isOver() ? "Again" : isPlaying ? "Pause" : "Play"
    button.disabled = !model.motion
    if (isPlaying && isInSight && held === null && !isOver()) frame = requestAnimationFrame(advance)
  }

  function rebuild() {
    if (size?.height) drawing = build(svg, size, model)
    showPlayer()
    svg.ariaLabel = "A mass that hangs from a spring and a damper"
    svg.role = model.draggable ? "group" : "img"
    for (const [name, value] of Object.entries({
      tabindex: 0,
      role: "slider",
      "aria-orientation": "vertical",
      "aria-valuemin": -100,
      "aria-valuenow": 0,
      "aria-label": "The mass. Up and down arrows pull it; Enter lets go.",
    })) {
      if (model.draggable) handle.setAttribute(name, String(value))
      else handle.removeAttribute(name)
    }
    show()
  }

  function load() {
    isPulled &&= model.draggable
    if (model.motion?.take !== take) [take, index, held] = [model.motion?.take, 0, isPulled ? held : null]
    if (index > end()) index = 0
    show()
    schedule()
  }

  function hold(share) {
    held = clamp(share)
    isPulled = true
    handle.ariaValueNow = String(Math.round(100 * held))
    show()
    schedule()
  }

  function release() {
    grabbed = null
    if (!isPulled) return
    isPulled = false
    isPlaying = true // the visitor has asked for this motion
    send({released: held})
  }

  handle.addEventListener("pointerdown", (event) => {
    if (!model.draggable) return
    handle.setPointerCapture(event.pointerId)
    grabbed = {y: event.clientY, position}
    hold(position)
  })
  handle.addEventListener(
    "pointermove",
    ({clientY}) => grabbed && hold(grabbed.position + (grabbed.y - clientY) / drawing.travel),
  )
  handle.addEventListener("lostpointercapture", release)
  // Browsers heed touch-action only on the outermost SVG element, and the rest of that should still scroll the page.
  handle.addEventListener("touchstart", (event) => model.draggable && event.preventDefault(), {passive: false})
  handle.addEventListener("keydown", (event) => {
    const pull = {ArrowUp: KEY_PULL, ArrowDown: -KEY_PULL}[event.key]
    if (pull) hold((isPulled ? held : 0) + pull)
    else if (event.key === "Enter" || event.key === " ") release()
    else return
    event.preventDefault()
  })
  handle.addEventListener("blur", () => {
    if (!isPulled || grabbed) return
    ;[held, isPulled] = [null, false]
    show()
    schedule()
  })
  button.addEventListener("click", () => {
    if (isOver()) [index, isPlaying] = [0, true]
    else isPlaying = !isPlaying
    ;[held, isPulled] = [null, false]
    schedule()
  })
  listen.addEventListener("click", () => hear(!isListening))
  model.on("sound", () => {
    if (isListening && model.sound) speaker.play(model.sound)
    showPlayer()
  })
  calm.addEventListener("change", () => {
    isPlaying &&= !calm.matches
    schedule()
  })

  const sizing = new ResizeObserver(([{contentRect}]) => {
    size = {width: contentRect.width, height: contentRect.height, text: parseFloat(getComputedStyle(caption).fontSize)}
    rebuild()
  })
  // The cursor runs on while only its plot is in sight, so the margin is a screen's height.
  const sighting = new IntersectionObserver(
    (entries) => {
      isInSight = entries.at(-1).isIntersecting
      schedule()
    },
    {rootMargin: "100%"},
  )
  sizing.observe(svg)
  sighting.observe(svg)
  model.on(["mass", "stiffness", "damping", "labels", "caption", "draggable", "audible"], rebuild)
  model.on("motion", load)
  model.on("remove", () => {
    sizing.disconnect()
    sighting.disconnect()
    clearInterval(watch)
    speaker.stop()
    isPlaying = false
    schedule()
  })
  load()
}
