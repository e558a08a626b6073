// Sounds a `Rig`'s samples in a loop.

const LOUDNESS = 0.12 // of full scale, for one standard deviation
const FADE_SECONDS = 0.03
const SHORTEST_LOOP_SECONDS = 0.7 // a shorter one would buzz at its own rate, so silence fills it out
const SMOOTH_RATE = 24000
const LOBES = 8

// Lanczos interpolation. A browser's own is linear, which would add a whistle to a record of few samples a cycle.
function upsample(values, factor) {
  const sinc = (x) => (x ? Math.sin(Math.PI * x) / (Math.PI * x) : 1)
  const kernel = Float32Array.from(
    {length: 2 * LOBES * factor},
    (_, i) => sinc(i / factor - LOBES) * sinc((i / factor - LOBES) / LOBES),
  )
  const result = new Float32Array((values.length + 2 * LOBES) * factor)
  values.forEach((value, index) => {
    for (let i = 0; i < kernel.length; i++) result[index * factor + i] += value * kernel[i]
  })
  return result.subarray(LOBES * factor, (values.length + LOBES) * factor)
}

export function createSpeaker() {
  let context, playing

  function stop() {
    playing?.gain.setTargetAtTime(0, context.currentTime, FADE_SECONDS)
    playing?.source.stop(context.currentTime + 10 * FADE_SECONDS)
    playing = null
  }

  function play({values, sample_rate}) {
    stop()
    const factor = Math.ceil(SMOOTH_RATE / sample_rate),
      samples = upsample(values, factor),
      rate = factor * sample_rate
    const buffer = context.createBuffer(1, Math.max(samples.length, SHORTEST_LOOP_SECONDS * rate), context.sampleRate)
    buffer.copyToChannel(samples, 0)
    const source = new AudioBufferSourceNode(context, {buffer, loop: true, playbackRate: rate / context.sampleRate})
    const volume = new GainNode(context, {gain: 0})
    source.connect(volume).connect(context.destination)
    volume.gain.setTargetAtTime(LOUDNESS, context.currentTime, FADE_SECONDS)
    source.start()
    playing = {source, gain: volume.gain}
  }

  // Browsers let sound begin only from a click.
  function wake() {
    context ??= new AudioContext()
    context.resume()
  }
  return {wake, play, stop}
}
