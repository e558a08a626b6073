// Plays the beam's frames. The plot is a document of the browser's own, so nothing travels to the server.

const FRAME_MILLISECONDS = 60

const [plot, button, slider, moment] = ["plot-beam", "play", "frame", "moment"].map((id) => document.getElementById(id))
let playing
let shown

function play(wanted) {
  playing = wanted
  button.textContent = playing ? "Pause" : "Play"
}

function show(advance) {
  const owner = plot.offsetParent && window.Bokeh?.documents.find((each) => each.get_model_by_name("frames"))
  if (!owner || (owner === shown?.owner && !advance && slider.value === shown.frame)) return
  const frames = owner.get_model_by_name("frames").data
  slider.max = frames.time.length - 1
  if (advance) slider.value = (slider.valueAsNumber + 1) % frames.time.length
  for (const name of ["beam", "sensors"]) {
    const source = owner.get_model_by_name(name)
    source.data = {x: source.data.x, y: frames[name][slider.value]}
  }
  moment.textContent = slider.ariaValueText = frames.time[slider.value]
  shown = {owner, frame: slider.value}
}

button.addEventListener("click", () => play(!playing))
slider.addEventListener("input", () => play(false))
play(!matchMedia("(prefers-reduced-motion: reduce)").matches)
setInterval(() => document.hidden || show(playing), FRAME_MILLISECONDS)
