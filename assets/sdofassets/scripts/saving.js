// Writes a card as a picture: its words and keys where the screen has them, and its plots as vectors.

import {isShown, save} from "sdof/dom.js"

const SVG = "http://www.w3.org/2000/svg"
const PNG_SCALE = 2
const MARGIN_PIXELS = 10
const UNSAVED = ".tools, button, .zoom, .range, .plot, .controls, .hint"

function shape(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  element.append(...children)
  return element
}

// One `text` for each line that the browser has broken a text node into.
function words(node) {
  const {color, fontFamily, fontSize, fontStyle, fontWeight} = getComputedStyle(node.parentElement)
  const range = new Range(),
    lines = []
  for (const {0: word, index} of node.data.matchAll(/[^\s-]+-?|-/g)) {
    range.setStart(node, index)
    range.setEnd(node, index + word.length)
    const box = range.getBoundingClientRect(),
      line = lines.at(-1)
    if (!box.width) continue
    if (line && Math.abs(line.box.top - box.top) < 2) Object.assign(line, {end: index + word.length, right: box.right})
    else lines.push({box, start: index, end: index + word.length, right: box.right})
  }
  const font = {
    fill: color,
    "font-family": fontFamily,
    "font-size": fontSize,
    "font-style": fontStyle,
    "font-weight": fontWeight,
  }
  // The length is fixed, so that words do not collide where the file is opened with other fonts.
  return lines.map(({box, start, end, right}) => {
    const place = {
      x: box.left,
      y: box.top + 0.79 * box.height,
      textLength: right - box.left,
      lengthAdjust: "spacingAndGlyphs",
    }
    return shape("text", {...place, ...font}, node.data.slice(start, end).replace(/\s+/g, " "))
  })
}

// A legend's key, from the few kinds of style that the style sheets draw keys with.
function swatch(key, id) {
  const style = getComputedStyle(key),
    {x, y, width, height} = key.getBoundingClientRect()
  const paint = {fill: style.backgroundColor, stroke: style.borderTopColor, "stroke-width": style.borderTopWidth}
  const colours = style.backgroundImage.match(/rgba?\([^)]*\)/g) ?? []
  const polygon = (corners) =>
    shape("polygon", {...paint, points: corners.map(([u, v]) => [x + u * width, y + v * height]).join(" ")})
  const across = `M${x} ${y + height / 2}h${width}`
  if (key.matches(".cross"))
    return shape("path", {d: `${across}M${x + width / 2} ${y}v${height}`, stroke: "black", "stroke-width": 2})
  if (key.matches(".dashed"))
    return shape("path", {
      d: across,
      stroke: colours[0],
      "stroke-width": height,
      "stroke-dasharray": `${0.38 * width} ${0.24 * width}`,
    })
  if (key.matches(".diamond"))
    return polygon([
      [0.5, 0],
      [1, 0.5],
      [0.5, 1],
      [0, 0.5],
    ])
  if (style.clipPath.startsWith("polygon")) {
    return polygon(
      style.clipPath
        .slice(8, -1)
        .split(",")
        .map((corner) =>
          corner
            .trim()
            .split(" ")
            .map((share) => parseFloat(share) / 100),
        ),
    )
  }
  const box = shape("rect", {x, y, width, height, rx: style.borderRadius.includes("%") ? width : 0, ...paint})
  if (!colours.length) return box
  box.setAttribute("fill", `url(#${id})`)
  const stops = colours.map((colour, index) =>
    shape("stop", {offset: index / (colours.length - 1), "stop-color": colour}),
  )
  return shape("g", {}, shape("linearGradient", {id}, ...stops), box)
}

async function asSvg(card, figures) {
  const parts = [],
    walker = document.createTreeWalker(card)
  while (walker.nextNode()) {
    const node = walker.currentNode,
      element = node instanceof Element ? node : node.parentElement
    if (card.contains(element.closest(UNSAVED)) || !isShown(element)) continue
    if (node instanceof Text) parts.push(...words(node))
    else if (element.localName === "i") parts.push(swatch(element, `key${parts.length}`))
  }
  for (const figure of figures) {
    const {x, y} = figure.getBoundingClientRect()
    parts.push(shape("g", {transform: `translate(${x} ${y})`}, await figure.asSvg()))
  }
  const box = card.getBoundingClientRect()
  const [x, y] = [box.x - MARGIN_PIXELS, box.y - MARGIN_PIXELS]
  const [width, height] = [box.width, box.height].map((length) => Math.round(length) + 2 * MARGIN_PIXELS)
  const sheet = shape("rect", {x, y, width, height, fill: "white"})
  const picture = shape(
    "svg",
    {width, height, viewBox: [x, y, width, height].join(" ")},
    shape("title", {}, titleOf(card)),
    sheet,
    ...parts,
  )
  return new Blob([new XMLSerializer().serializeToString(picture)], {type: "image/svg+xml"})
}

async function asPng(svg) {
  const image = Object.assign(new Image(), {src: URL.createObjectURL(svg)})
  await image.decode()
  const canvas = new OffscreenCanvas(PNG_SCALE * image.width, PNG_SCALE * image.height)
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  URL.revokeObjectURL(image.src)
  return canvas.convertToBlob()
}

export const titleOf = (card) =>
  card.querySelector("h2, h3")?.textContent.trim() ?? card.getAttribute("aria-label") ?? "figure"

export async function savePicture(card, figures, format) {
  const svg = await asSvg(card, figures)
  const name =
    titleOf(card).replace("ωₙ", "omega_n").replace("ζ", "zeta").toLowerCase().match(/\w+/g)?.join("-") ?? "figure"
  save(`${name}.${format}`, format === "svg" ? svg : await asPng(svg))
}
