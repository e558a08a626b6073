// Plays a `Clip`: the server's pictures of a video, with the followed point and its trail drawn over them.

import {connect, create, isShown, markMoment} from "sdof/dom.js"

const TRAIL_SECONDS = 1
const LONGEST_FRAME_MILLISECONDS = 100

// The last of some rising `times` that is not after `time`, or -1.
function placeOf(times, time) {
  let [low, high] = [0, times.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (times[middle] <= time + 1e-6) low = middle + 1
    else high = middle
  }
  return low - 1
}

function paintTrack(pen, {clip_times, x, y}, place, pixel) {
  const stroke = (path, colour, width) => {
    Object.assign(pen, {strokeStyle: colour, lineWidth: width * pixel, lineJoin: "round", lineCap: "round"})
    pen.stroke(path)
  }
  const path = new Path2D()
  for (let i = Math.max(placeOf(clip_times, clip_times[place] - TRAIL_SECONDS), 0); i <= place; i++) {
    if (Number.isNaN(x[i - 1])) path.moveTo(x[i], y[i])
    else path.lineTo(x[i], y[i])
  }
  path.moveTo(x[place] + 11 * pixel, y[place])
  path.arc(x[place], y[place], 11 * pixel, 0, 2 * Math.PI)
  stroke(path, "#1b2430", 5)
  stroke(path, "#33bbee", 2.5)
}

/** @param {import("sdof/dom.js").Context} context */
export function render({model, el}) {
  const canvas = create("canvas", {role: "img", ariaLabel: "The clip, with the followed point and its trail"})
  const button = create("button")
  const slider = create("input", {type: "range", min: "0", ariaLabel: "The moment in the clip"})
  const clock = create("span")
  const {send} = connect({model, el})
  let isPlaying, last, shown
  let time = 0
  let isDecoding = false

  function play(wanted) {
    isPlaying = wanted
    button.textContent = wanted ? "Pause" : "Play"
  }

  // The picture's box in the canvas, which keeps its proportions.
  function fitted([width, height]) {
    const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height)
    return {scale, left: (canvas.clientWidth - scale * width) / 2, top: (canvas.clientHeight - scale * height) / 2}
  }

  async function paint(index) {
    const {size, times, starts, bytes} = model.pictures
    // Bokeh's own kind of array cannot give a part of itself.
    const content = new Uint8Array(bytes.buffer, bytes.byteOffset + starts[index], starts[index + 1] - starts[index])
    const picture = await createImageBitmap(new Blob([content]))
    const {scale, left, top} = fitted(size)
    const ratio = devicePixelRatio
    Object.assign(canvas, {width: canvas.clientWidth * ratio, height: canvas.clientHeight * ratio})
    const pen = canvas.getContext("2d")
    pen.setTransform(ratio * scale, 0, 0, ratio * scale, ratio * left, ratio * top)
    pen.drawImage(picture, 0, 0, size[0], size[1])
    picture.close()
    const {track} = model
    const place = track && times[index] <= track.clip_times.at(-1) ? placeOf(track.clip_times, times[index]) : -1
    if (place >= 0) paintTrack(pen, track, place, 1 / scale)
    markMoment({model, el}, {time: track?.times[place], value: track?.values[place]})
    Object.assign(slider, {max: times.length - 1, value: index})
    clock.textContent = `${times[index].toFixed(2)} s`
  }

  function advance(now) {
    requestAnimationFrame(advance)
    const elapsed = Math.min(now - (last ?? now), LONGEST_FRAME_MILLISECONDS) / 1000
    last = now
    // A recording needs the processor more.
    if (!model.pictures || !isShown(el) || "recording" in document.documentElement.dataset) return
    const {times} = model.pictures
    if (isPlaying) time = time > times.at(-1) ? times[0] : time + elapsed
    const index = Math.max(placeOf(times, time), 0)
    if (index === shown || isDecoding) return
    ;[shown, isDecoding] = [index, true]
    paint(index).finally(() => (isDecoding = false))
  }

  canvas.addEventListener("click", ({offsetX, offsetY}) => {
    if (!model.pictures) return
    const {size, times} = model.pictures
    const {scale, left, top} = fitted(size)
    const [x, y] = [(offsetX - left) / scale, (offsetY - top) / scale]
    if (x >= 0 && x < size[0] && y >= 0 && y < size[1]) send({tap: [Math.floor(x), Math.floor(y), times[slider.value]]})
  })
  button.addEventListener("click", () => play(!isPlaying))
  slider.addEventListener("input", () => {
    play(false)
    time = model.pictures?.times[slider.value] ?? 0
  })
  const repaint = () => (shown = undefined)
  model.on("track", repaint)
  model.on("pictures", () => {
    time = canvas.width = 0 // which clears the last clip's picture
    repaint()
  })
  new ResizeObserver(repaint).observe(canvas)
  play(!matchMedia("(prefers-reduced-motion: reduce)").matches)
  requestAnimationFrame(advance)
  el.append(canvas, create("div", {className: "player"}, button, slider, clock))
}
