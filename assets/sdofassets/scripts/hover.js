// Reads out the values under the pointer. Bokeh's own tool would add models to every figure, and repaint it.

import {create} from "sdof/dom.js"

const NEAR_PIXELS = 14

function readAxis(axis, scale, value) {
  const range = scale.source_range
  if (range.factors) return String(typeof value === "number" ? (range.factor(value) ?? "") : [value].flat()[0])
  const named = axis.major_label_overrides.get?.(Math.round(value))
  if (named) return String(named.text ?? named)
  // To about a pixel's worth.
  const step = Math.abs(scale.invert(scale.compute(value) + 1) - value)
  const digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(value) / step)) + 1, 3), 12)
  return significant(value, digits)
}

function significant(value, digits) {
  const isPlain = !value || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e9)
  const text = isPlain
    ? value.toLocaleString("en", {maximumSignificantDigits: digits, useGrouping: "min2"})
    : value.toExponential(digits - 1)
  return text.replace("-", "−")
}

// The drawn point that is nearest to the pixel, or the top of the bar that holds it.
function nearestPoint({renderers}, {x_scale, y_scale}, sx, sy) {
  let nearest,
    least = NEAR_PIXELS
  for (const {glyph, data_source, visible} of renderers) {
    const column = (name) => data_source.data[glyph[name]?.field]
    if (!glyph || !visible || !/^(Line|Scatter|Quad)$/.test(glyph.type) || /^(contours|shades)$/.test(data_source.name))
      continue
    const [xs, ys, lefts, rights, tops] = ["x", "y", "left", "right", "top"].map(column)
    for (let i = 0; i < (xs && ys ? xs.length : 0); i++) {
      // A mark wins over the line that it lies on.
      const distance =
        Math.hypot(x_scale.compute(xs[i]) - sx, y_scale.compute(ys[i]) - sy) - (glyph.type === "Scatter" ? 2 : 0)
      if (distance <= least) [nearest, least] = [{x: xs[i], y: ys[i]}, distance]
    }
    for (let i = 0; i < (lefts && rights && tops ? tops.length : 0); i++) {
      const isInside =
        x_scale.compute(lefts[i]) <= sx && sx < x_scale.compute(rights[i]) && sy >= y_scale.compute(tops[i])
      if (isInside) return {x: (lefts[i] + rights[i]) / 2, y: tops[i]}
    }
  }
  return nearest
}

// What a live surface's shade stands for.
function readShade(owner, x, y) {
  const [shading, shades] = ["shading", "shades"].map((name) => owner.get_model_by_name(name)?.data)
  if (!shades?.value.length) return []
  const [image] = shading.image,
    [rows, columns] = image.shape
  const cell = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1)
  const shade =
    image[cell((y - shading.y[0]) / shading.dh[0], rows) * columns + cell((x - shading.x[0]) / shading.dw[0], columns)]
  const [values] = shades.value,
    isRising = values[0] < values[255]
  // The darkest shade also stands for everything beyond it.
  const text = shade
    ? `about ${significant(values[shade], 2)}`
    : isRising
      ? `under ${significant(values[1], 1)}`
      : `over ${significant(values[1], 2)}`
  return [[shades.meaning[0], text]]
}

// `current` gives the Bokeh view that is in `place`.
export function readOnHover(place, current) {
  let tip, ring
  function hide() {
    if (tip) [tip.hidden, ring.hidden] = [true, true]
  }

  function read(event) {
    const view = current(),
      box = place.getBoundingClientRect()
    const [sx, sy] = [event.clientX - box.left, event.clientY - box.top]
    if (!view?.frame.bbox.contains(sx, sy) || (event.buttons && event.type === "pointermove")) return hide()
    const {model: figure, frame} = view,
      {x_scale, y_scale} = frame
    const point = nearestPoint(figure, frame, sx, sy),
      {x, y} = point ?? {x: x_scale.invert(sx), y: y_scale.invert(sy)}
    const rows = [
      [figure.below[0], x_scale, x],
      [figure.left[0], y_scale, y],
    ]
      .filter(([axis]) => axis)
      .map(([axis, scale, value]) => [(axis.axis_label || "at").replace("\n", " "), readAxis(axis, scale, value)])
    tip ??= place.parentNode.appendChild(create("div", {className: "tip", ariaHidden: "true"}))
    ring ??= place.parentNode.appendChild(create("div", {className: "ring"}))
    tip.replaceChildren(
      ...[...rows, ...readShade(figure.document, x, y)].flatMap((row) =>
        row.map((textContent, index) => create(index ? "b" : "span", {textContent})),
      ),
    )
    ;[tip.hidden, ring.hidden] = [false, !point]
    ring.style.translate = `${x_scale.compute(x)}px ${y_scale.compute(y)}px`
    const beside = (at, size, room) => Math.max(at + 14 + size > room ? at - 14 - size : at + 14, 0)
    tip.style.translate = `${beside(sx, tip.offsetWidth, box.width)}px ${beside(sy, tip.offsetHeight, box.height)}px`
  }

  for (const type of ["pointermove", "pointerdown"]) place.addEventListener(type, read, {capture: true})
  for (const type of ["pointerleave", "wheel"])
    place.addEventListener(type, hide, {capture: type === "wheel", passive: true})
  return hide
}
