// The microphone, motion sensors and camera. Each opens as a source that tells `hear` of its samples until it is closed.
// A source that cannot open throws the name of the problem, which `pages/data/recording.py` puts into words.

// Each of these rings or pumps, and so turns one mode into several.
const PROCESSING = ["echoCancellation", "noiseSuppression", "autoGainControl"]
const FULL_SCALE = 0.99
const VIDEO_BITS_A_SECOND = 2e6
const SILENCE = 1e-4
const SENSOR_PATIENCE_MILLISECONDS = 3000
const RECENT_READINGS = 120 // which hold a slow pendulum's whole cycle
const MOTION_COLUMNS = [
  "time (s)",
  ...["x", "y", "z"].map((axis) => `acceleration ${axis} (m/s²)`),
  ...["x", "y", "z"].map((axis) => `rotation rate ${axis} (deg/s)`),
]
// Just under the smallest ranges that phones have, 2 g and 250°/s.
const LEAST_RANGES = [19, 19, 19, 240, 240, 240]

const WORKLET = `registerProcessor("samples", class extends AudioWorkletProcessor {
  block = new Float32Array(2048)
  filled = 0
  process([[samples]]) {
    if (!samples) return true
    this.block.set(samples, this.filled)
    this.filled = (this.filled + samples.length) % this.block.length
    if (!this.filled) this.port.postMessage(this.block)
    return true
  }
})`

export const extremes = (values) =>
  values.reduce(([low, high], x) => [Math.min(low, x), Math.max(high, x)], [Infinity, -Infinity])

const average = (values) => values.reduce((sum, x) => sum + x, 0) / values.length

function variance(values) {
  const mean = average(values)
  return average(values.map((x) => (x - mean) ** 2))
}

function waveFile(blocks, rate) {
  const bytes = blocks.reduce((sum, block) => sum + block.byteLength, 0)
  // One channel of 32-bit floats, as the browser gave them.
  const format = [
    new Uint32Array([16]),
    new Uint16Array([3, 1]),
    new Uint32Array([rate, 4 * rate]),
    new Uint16Array([4, 32]),
  ]
  return ["RIFF", new Uint32Array([36 + bytes]), "WAVEfmt ", ...format, "data", new Uint32Array([bytes]), ...blocks]
}

const openDevice = (wanted) =>
  navigator.mediaDevices.getUserMedia(wanted).catch(({name}) => {
    throw {NotAllowedError: "refused", SecurityError: "refused", NotFoundError: "absent"}[name] ?? "busy"
  })

// `hear` is given the time and the bytes so far, as each part of the film is ready. The film has no sound.
export async function openCamera(hear, end) {
  const stream = await openDevice({video: {width: 640, height: 480, frameRate: 30, facingMode: "environment"}})
  const [track] = stream.getTracks()
  // On a busy computer the usual VP8 drops most frames, and H.264 few.
  const mimeType = ["video/webm;codecs=h264"].find((type) => MediaRecorder.isTypeSupported(type))
  const recorder = new MediaRecorder(stream, {mimeType, videoBitsPerSecond: VIDEO_BITS_A_SECOND})
  const stopped = new Promise((resolve) => recorder.addEventListener("stop", resolve))
  const start = performance.now()
  const parts = []
  let bytes = 0
  recorder.addEventListener("dataavailable", ({data}) => {
    parts.push(data)
    bytes += data.size
    hear({time: (performance.now() - start) / 1000, bytes})
  })
  track.addEventListener("ended", () => end("lost"))
  recorder.start(200)
  return {
    stream,
    close() {
      recorder.stop()
      track.stop()
    },
    get suffix() {
      return parts[0].type.includes("mp4") ? "mp4" : "webm"
    },
    rate: () => track.getSettings().frameRate,
    bytesASecond: VIDEO_BITS_A_SECOND / 8,
    isSilent: () => !bytes,
    contents: () => stopped.then(() => parts),
  }
}

// `hear` is given each stretch's time, its lowest and highest value, its level, and whether it clips.
export async function openMicrophone(hear, end) {
  const audio = {channelCount: 1, ...Object.fromEntries(PROCESSING.map((name) => [name, false]))}
  const stream = await openDevice({audio})
  const [track] = stream.getTracks()
  const settings = track.getSettings()
  const blocks = []
  let context, analyser
  const close = () => {
    track.stop()
    context?.close()
  }
  try {
    // A long buffer, since one dropped block would break the ringing's phase.
    context = new AudioContext({sampleRate: settings.sampleRate, latencyHint: 0.2})
    const module = URL.createObjectURL(new Blob([WORKLET], {type: "text/javascript"}))
    await context.audioWorklet.addModule(module).finally(() => URL.revokeObjectURL(module))
    const tap = new AudioWorkletNode(context, "samples", {channelCount: 1, channelCountMode: "explicit"})
    tap.port.onmessage = ({data}) => {
      // Zeros come while the device starts.
      if (!blocks.length && data.every((x) => !x)) return
      const [low, high] = extremes(data)
      const time = (blocks.push(data) * data.length) / context.sampleRate
      hear({time, low, high, level: Math.sqrt(variance(data)), clips: Math.max(-low, high) >= FULL_SCALE})
    }
    analyser = new AnalyserNode(context, {fftSize: 8192, smoothingTimeConstant: 0.5})
    const input = context.createMediaStreamSource(stream)
    input.connect(analyser)
    input.connect(tap).connect(context.destination) // which it feeds with silence, or it would not be run
    context.resume()
  } catch {
    close()
    throw "busy"
  }
  track.addEventListener("ended", () => end("lost"))
  // As when a phone rings. Going on afterwards would join two stretches of sound.
  const isSuspended = () => !["running", "closed"].includes(context.state)
  context.addEventListener("statechange", () => blocks.length && isSuspended() && end("interrupted"))
  const rate = context.sampleRate
  return {
    close,
    isSuspended,
    resume: () => context.resume(), // which some browsers allow only from a tap
    warning: PROCESSING.some((name) => settings[name]) && "processed",
    suffix: "wav",
    rate: () => rate,
    bytesASecond: 4 * rate,
    isSilent: () => blocks.every((block) => block.every((x) => Math.abs(x) < SILENCE)),
    contents: () => waveFile(blocks, rate),
    spectrum() {
      const decibels = new Float32Array(analyser.frequencyBinCount)
      analyser.getFloatFrequencyData(decibels)
      return Array.from(decibels, (height, bin) => [(bin * rate) / analyser.fftSize, height])
    },
  }
}

// `hear` is given each reading's time, its swing about the recent mean, the recent level, and whether it clips.
export async function openMotion(hear) {
  if (!window.DeviceMotionEvent) throw "absent"
  // Only iOS has this request.
  if ((await /** @type {any} */ (DeviceMotionEvent).requestPermission?.().catch(() => "denied")) === "denied")
    throw "refused"
  const rows = []
  let start, arrived

  const column = (index, count) => rows.slice(-count).map((row) => row[index] ?? 0)
  // The gyroscope, if it turns at all: on a string the accelerometer feels only the pull, at twice the frequency.
  const liveliest = (count) => {
    const spreads = [1, 2, 3, 4, 5, 6].map((index) => variance(column(index, count)))
    return 1 + spreads.indexOf(Math.max(...spreads))
  }

  function listen({timeStamp, accelerationIncludingGravity: raw, acceleration, rotationRate}) {
    // With gravity it is the sensor's own reading; without, it has been through the phone's filter.
    const {x, y, z} = (raw?.x == null ? acceleration : raw) ?? {}
    const values = [x, y, z, rotationRate?.alpha, rotationRate?.beta, rotationRate?.gamma]
    if (values.every((value) => value == null)) return
    start ??= timeStamp
    const time = (timeStamp - start) / 1000
    rows.push([time, ...values])
    arrived()
    const recent = column(liveliest(RECENT_READINGS), RECENT_READINGS)
    const clips = values.some(
      (value, axis) =>
        Math.abs(value) > LEAST_RANGES[axis] && rows.at(-3)?.[axis + 1] === value && rows.at(-2)[axis + 1] === value,
    )
    hear({time, swing: recent.at(-1) - average(recent), level: Math.sqrt(variance(recent)), clips})
  }

  const close = () => removeEventListener("devicemotion", listen)
  const isThere = await new Promise((resolve) => {
    arrived = () => resolve(true)
    addEventListener("devicemotion", listen)
    setTimeout(resolve, SENSOR_PATIENCE_MILLISECONDS)
  })
  if (!isThere) {
    close()
    const state = await navigator.permissions?.query({name: /** @type {PermissionName} */ ("accelerometer")}).then(
      ({state}) => state,
      () => "",
    )
    throw state === "denied" ? "refused" : "absent"
  }
  const rate = () => (rows.length - 1) / rows.at(-1)[0]
  const cell = (value) => (value == null ? "" : +value.toPrecision(9))
  return {
    close,
    suffix: "csv",
    rate,
    bytesASecond: 20_000, // at most, with every digit at 200 Hz
    isSilent: () => rows.every((row) => row.every((value, index) => !index || value === rows[0][index])),
    contents: () => [[MOTION_COLUMNS, ...rows.map((row) => row.map(cell))].join("\n"), "\n"],
    trace: (count) => {
      const values = column(liveliest(count), count)
      return column(0, count).map((time, row) => ({time, low: values[row], high: values[row]}))
    },
    // Web Audio's analyser takes only sound, so these few hundred samples are summed directly, at their own times.
    spectrum() {
      const [times, values] = [column(0, 512), column(liveliest(512), 512)]
      const mean = average(values)
      const tapered = values.map((x, row) => (x - mean) * Math.sin((Math.PI * (row + 0.5)) / values.length))
      return Array.from({length: 240}, (_, step) => {
        const frequency = (rate() / 2) * 300 ** ((step - 239) / 239)
        const sum = (wave) =>
          tapered.reduce((total, x, row) => total + x * wave(2 * Math.PI * frequency * times[row]), 0)
        return [frequency, 20 * Math.log10(Math.hypot(sum(Math.cos), sum(Math.sin)))]
      })
    },
  }
}
