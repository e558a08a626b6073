// Plays the beam's frames, which came with the figure, so nothing travels to the server.

import {create, isShown} from "sdof/dom.js"
import {showFigure} from "sdof/figure.js"

const FRAME_MILLISECONDS = 60

/** @param {import("sdof/dom.js").Context} context */
export function render({model, el}) {
  const player = create("div", {className: "player"})
  player.innerHTML = `<button id="play"></button>
    <input id="frame" type="range" min="0" value="0" aria-label="Moment shown"><span id="moment"></span>`
  const button = player.querySelector("button")
  const slider = player.querySelector("input")
  const moment = player.querySelector("span")
  let owner, isPlaying

  function play(wanted) {
    isPlaying = wanted
    button.textContent = isPlaying ? "Pause" : "Play"
  }

  function show(advance) {
    const frames = owner.get_model_by_name("frames").data
    slider.max = String(frames.time.length - 1)
    slider.valueAsNumber = (slider.valueAsNumber + advance) % frames.time.length
    for (const name of ["beam", "sensors"]) {
      const source = owner.get_model_by_name(name)
      source.data = {x: source.data.x, y: frames[name][slider.value]}
    }
    moment.textContent = slider.ariaValueText = frames.time[slider.value]
  }

  showFigure({model, el}, (figure) => {
    owner = figure.document
    show(0)
  })
  el.append(player)
  button.addEventListener("click", () => play(!isPlaying))
  slider.addEventListener("input", () => {
    play(false)
    show(0)
  })
  play(!matchMedia("(prefers-reduced-motion: reduce)").matches)
  const timer = setInterval(() => owner && isPlaying && !document.hidden && isShown(el) && show(1), FRAME_MILLISECONDS)
  model.on("remove", () => clearInterval(timer))
}
