// Records from a sensor while a dialog shows it, then offers the file.

import {create, isShown} from "sdof/dom.js"
import {showChooser} from "sdof/file_input.js"
import {extremes, openCamera, openMicrophone, openMotion} from "sdof/sensors.js"

const PAINT_MILLISECONDS = 80
const RETRY_MILLISECONDS = 1000
const SHOWN_DECIBELS = 70
const KINDS = {
  sound: {
    open: openMicrophone,
    title: "The microphone is on",
    advice: "Tap the object once, near the microphone, and keep quiet while it rings.",
    shownSeconds: 5,
    lowest: 50,
    // A tap has rung down once its level has stayed for `hold` seconds at the room's, or at its peak's over `fall`.
    hold: 0.5,
    fall: 300,
    rise: 0.15,
  },
  motion: {
    open: openMotion,
    title: "The motion sensors are on",
    advice: "Set the phone swinging or the object ringing, and let go.",
    shownSeconds: 10,
    lowest: 0.2,
    hold: 2,
    fall: 30,
    turns: 8,
  },
  video: {
    open: openCamera,
    title: "The camera is on",
    advice: "Keep the camera still. Let the object swing ten times or more, well in view, and then stop.",
  },
}

// A level trigger, as on an oscilloscope. With a `rise`, only a sound that starts that suddenly is a tap. With
// `turns`, only a motion that reverses that often has rung, and not a phone that is pulled aside and held.
function hasRungDown(heard, {hold, fall, rise, turns = 0}) {
  const top = heard.reduce((loudest, each) => (each.level > loudest.level ? each : loudest))
  const now = heard.at(-1).time
  const recent = Math.max(...heard.filter(({time}) => time > now - hold).map(({level}) => level))
  if (!(top.level > 10 * recent)) return false
  const sides = heard.filter(({swing}) => Math.abs(swing) > top.level / 5).map(({swing}) => swing > 0)
  if (sides.filter((side, index) => side !== sides[index - 1]).length < turns) return false
  const before = rise ? heard.filter(({time}) => time < top.time - rise).map(({level}) => level) : []
  if (before.at(-1) > top.level / 5) return false
  const room = before.sort((a, b) => a - b)[before.length >> 1] ?? 0
  return recent < Math.max(1.5 * room, top.level / fall)
}

// Gives the canvas's context and size, cleared and at the screen's resolution.
function blank(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio})
  const pen = canvas.getContext("2d")
  pen.scale(devicePixelRatio, devicePixelRatio)
  Object.assign(pen, {
    strokeStyle: getComputedStyle(canvas).color,
    lineWidth: 1.5,
    lineJoin: "round",
    font: "12px system-ui",
  })
  return [pen, width, height]
}

function paintSignal(canvas, stretches, seconds) {
  const [pen, width, height] = blank(canvas)
  const start = Math.max(stretches.at(-1).time - seconds, 0)
  const shown = stretches.filter(({time}) => time >= start)
  const [least, most] = extremes(shown.flatMap(({low, high}) => [low, high]))
  const y = (value) => height / 2 - (0.92 * height * (value - (least + most) / 2)) / Math.max(most - least, 0.02)
  const x = (time) => (width * (time - start)) / seconds
  for (const {time, high} of shown) pen.lineTo(x(time), y(high))
  for (const {time, low} of shown.reverse()) pen.lineTo(x(time), y(low))
  pen.fillStyle = pen.strokeStyle
  pen.fill()
  pen.stroke()
}

function paintSpectrum(canvas, points, lowest, highest) {
  const [pen, width, height] = blank(canvas)
  const x = (frequency) => (width * Math.log(frequency / lowest)) / Math.log(highest / lowest)
  const shown = points.filter(([frequency]) => frequency >= lowest)
  const top = extremes(shown.map(([, decibels]) => decibels))[1]
  const floor = height - 18
  Object.assign(pen, {fillStyle: "#566070", textAlign: "center"})
  for (const tick of [0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10000]) {
    if (x(tick) > 18 && x(tick) < width - 24) pen.fillText(`${tick} Hz`, x(tick), height - 3)
  }
  for (const [frequency, decibels] of shown)
    pen.lineTo(x(frequency), 4 + (floor - 4) * Math.min((top - decibels) / SHOWN_DECIBELS, 1))
  pen.stroke()
}

// The app's notice of a failed connection has a link that saves the last recording with no server.
function offerRescue(file) {
  const link = /** @type {HTMLAnchorElement} */ (document.getElementById("rescue"))
  if (!link) return
  URL.revokeObjectURL(link.href)
  Object.assign(link, {href: URL.createObjectURL(file), download: file.name, hidden: false})
}

// A new session fetches what the tab has kept, so the page is reloaded as soon as a lost server answers again.
function reloadOnReturn(isWaiting) {
  const root = document.documentElement
  const isDue = () => root.dataset.connection === "lost" && !("unkept" in root.dataset) && isWaiting()
  async function ask() {
    root.toggleAttribute("data-unsent", isDue())
    const options = {method: "HEAD", signal: AbortSignal.timeout(5 * RETRY_MILLISECONDS)}
    const answer = isDue() && (await fetch(`static/js/bokeh.min.js?${Date.now()}`, options).catch(() => null))
    if (answer?.ok && isDue()) location.reload()
    else setTimeout(ask, RETRY_MILLISECONDS)
  }
  ask()
}

/** @param {import("sdof/dom.js").Context} context */
export function render({model, el}) {
  const {offer, send} = showChooser({model, el})
  const dialog = document.createElement("dialog")
  dialog.innerHTML = `<header><h2 id="title"></h2><span class="clock"></span></header>
    <p class="advice"></p>
    <video autoplay muted playsinline aria-label="The camera's picture"></video>
    <canvas class="signal" role="img" aria-label="The signal as it arrives"></canvas>
    <canvas class="spectrum" role="img" aria-label="Its spectrum"></canvas>
    <p class="reach"></p>
    <p class="suspended" role="alert" hidden>The browser has not started listening. <button>Start</button></p>
    <p class="clipping" role="alert" hidden>It clips: the signal is too strong for the sensor. Start again more gently.</p>
    <footer>
      <label class="tick"><input type="checkbox" checked>Stop when it has rung down</label>
      <button class="discard">Discard</button><button class="stop primary" autofocus>Stop</button>
    </footer>`
  dialog.setAttribute("aria-labelledby", "title")
  const part = (selector) => dialog.querySelector(selector)
  let isBusy = false
  let finish // ends the recording in hand, with whether to keep it and any problem
  let recorded = 0 // the last recording's serial

  function hand(name, contents, suffix) {
    const now = new Date()
    const stamp = new Date(now.getTime() - 60_000 * now.getTimezoneOffset())
      .toISOString()
      .slice(0, 19)
      .replace("T", "_")
      .replaceAll(":", "-")
    const file = new File(contents, `${name}_${stamp}.${suffix}`)
    offerRescue(file)
    recorded = offer(file, true)
  }

  async function capture(name) {
    const kind = KINDS[name]
    const heard = []
    let source
    const ended = new Promise((resolve) => (finish = (keep, problem) => resolve({keep, problem})))
    part(".clipping").hidden = true
    source = await kind.open(
      (stretch) => {
        heard.push(stretch)
        if (stretch.clips) part(".clipping").hidden = false
        if (!source) return
        const {time, bytes = time * source.bytesASecond} = stretch
        if (time + 1 > model.most_seconds || bytes + source.bytesASecond > model.most_bytes) finish(true, "full")
      },
      (problem) => finish(true, problem),
    )
    dialog.className = name
    part("video").srcObject = source.stream ?? null
    part("h2").textContent = kind.title
    part(".advice").textContent = kind.advice
    part(".clock").textContent = part(".reach").textContent = ""
    part(".suspended button").onclick = source.resume
    const timer = setInterval(() => {
      part(".suspended").hidden = !source.isSuspended?.()
      // The browser's Back button can take the page, and the sign that it is recording, out of sight.
      if (document.hidden || !isShown(el)) finish(true, "hidden")
      if (heard.length < 3) return
      const rate = source.rate()
      part(".clock").textContent = `${heard.at(-1).time.toFixed(1)} s`
      part(".reach").textContent =
        `${Math.round(rate)} ${source.stream ? "frames" : "samples"} a second can show frequencies below ${Math.round(rate / 2)} Hz.`
      if (source.stream) return
      paintSignal(part(".signal"), source.trace?.(Math.ceil(kind.shownSeconds * rate)) ?? heard, kind.shownSeconds)
      paintSpectrum(part(".spectrum"), source.spectrum(), kind.lowest, rate / 2)
      if (part("input").checked && hasRungDown(heard, kind)) finish(true)
    }, PAINT_MILLISECONDS)
    dialog.showModal()
    document.documentElement.toggleAttribute("data-recording", true)
    dialog.querySelectorAll("canvas").forEach(blank)
    // A phone that locks its screen in mid-swing would end the recording.
    const awake = navigator.wakeLock?.request().catch(() => null)

    const {keep, problem} = await ended
    const wasSuspended = source.isSuspended?.()
    source.close()
    clearInterval(timer)
    dialog.close()
    document.documentElement.removeAttribute("data-recording")
    awake?.then((lock) => lock?.release())
    if (!keep) return
    if (source.isSilent()) throw problem === "hidden" ? "hidden_early" : wasSuspended ? "suspended" : "silent"
    hand(name, await source.contents(), source.suffix)
    if (problem || source.warning) throw problem || source.warning
  }

  // A phone's own camera app films better than a page can, and needs no HTTPS.
  const hasCameraApp = matchMedia("(pointer: coarse)").matches
  const camera = create("input", {type: "file", accept: "video/*"})
  camera.setAttribute("capture", "environment")
  camera.addEventListener("change", () => {
    for (const file of camera.files) hand("video", [file], file.name.split(".").at(-1))
    camera.value = ""
  })

  async function record(name) {
    if (isBusy) return
    isBusy = true
    try {
      if (name === "video") send({filming: true})
      if (name === "video" && hasCameraApp) return camera.click()
      if (!isSecureContext) throw "insecure"
      await capture(name)
    } catch (problem) {
      if (typeof problem !== "string") throw problem
      send({sensor: name, problem})
    } finally {
      isBusy = false
    }
  }

  for (const name of Object.keys(KINDS)) {
    const button = create("button", {className: "record", ariaLabel: `Record ${name}`})
    button.append(create("span", {textContent: "Record "}), name)
    button.classList.toggle("off", !isSecureContext && !(name === "video" && hasCameraApp))
    button.addEventListener("click", () => record(name))
    el.append(button)
  }
  if (!isSecureContext) {
    const textContent = `Recording is off${hasCameraApp ? " except for video" : ""}, because this address is not HTTPS. Press a grey button for what to do.`
    el.append(create("p", {className: "insecure", textContent}))
  }
  part(".stop").addEventListener("click", () => finish(true))
  part(".discard").addEventListener("click", () => finish(false))
  dialog.addEventListener("close", () => dialog.open || finish(true)) // by Escape, or a phone's Back gesture
  document.addEventListener("visibilitychange", () => document.hidden && finish?.(true, "hidden"))
  addEventListener("beforeunload", (event) => dialog.open && event.preventDefault())
  model.on("remove", () => finish?.(false))
  reloadOnReturn(() => {
    const {newest = 0, opening} = JSON.parse(model.memo || "{}")
    return !isBusy && recorded > 0 && (recorded > newest || recorded === opening)
  })
  el.append(dialog)
}
