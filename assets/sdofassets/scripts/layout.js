// Shows a `Layout`: the server's HTML, with the layout's children in its named slots.

import {connect, create, save} from "sdof/dom.js"

const ROWS_A_PART = 100_000

// Changes `parent` to match `wanted`, keeping the elements that stay, and with them the focus and any scrolling.
function morph(parent, wanted) {
  const kind = (node) => [node.nodeName, node.id || node.classList?.[0], node.getAttribute?.("name")].join()
  let next = parent.firstChild
  const removeUpTo = (node) => {
    while (next !== node) {
      next = next.nextSibling
      ;(next ? next.previousSibling : parent.lastChild).remove()
    }
  }
  for (const node of [...wanted.childNodes]) {
    const isElement = node instanceof Element
    let match = next
    while (match && kind(match) !== kind(node)) match = isElement ? match.nextSibling : null
    if (!match) {
      parent.insertBefore(node, next)
      continue
    }
    removeUpTo(match)
    next = match.nextSibling
    if (match.isEqualNode(node)) continue
    if (isElement) {
      for (const name of match.getAttributeNames()) if (!node.hasAttribute(name)) match.removeAttribute(name)
      for (const {name, value} of node.attributes)
        if (match.getAttribute(name) !== value) match.setAttribute(name, value)
      morph(match, node)
    } else {
      match.data = node.data
    }
  }
  removeUpTo(null)
}

function download({filename, text, samples}) {
  const {start, sample_rate, values = []} = samples ?? {}
  const parts = [text]
  for (let first = 0; first < values.length; first += ROWS_A_PART) {
    const row = (value, index) => `${start + (first + index) / sample_rate},${Number.isNaN(value) ? "" : value}\n`
    parts.push(Array.from(new Float64Array(values.buffer).subarray(first, first + ROWS_A_PART), row).join(""))
  }
  save(filename, new Blob(parts, {type: "application/octet-stream"}))
}

// `decorate` may change the server's HTML before it is shown.
export function showLayout({model, el}, decorate = (_content) => {}) {
  const root = el.shadowRoot ?? el.attachShadow({mode: "open"})
  const sheet = new CSSStyleSheet()
  sheet.replaceSync(model.css)
  root.adoptedStyleSheets = [sheet]
  const line = connect({model, el})
  const {send, isAnswered} = line
  let clicked

  function showState() {
    el.toggleAttribute("data-busy", model.busy || !isAnswered())
    // A tick that the server has refused goes back, but not while the server has yet to hear of it.
    if (isAnswered()) for (const box of root.querySelectorAll("input")) box.checked = box.defaultChecked
  }

  function showHtml() {
    const {content} = create("template", {innerHTML: model.html})
    decorate(content)
    const isFirst = !root.firstChild
    const known = new Set(root.querySelectorAll("[data-focus]"))
    morph(root, content)
    const fresh = [.../** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll("[data-focus]"))].find(
      (each) => !known.has(each),
    )
    fresh?.focus({preventScroll: true})
    if (!isFirst) fresh?.scrollIntoView({block: "nearest"}) // a reload restores its own position
    showState()
  }

  function placeChildren() {
    model.get_child("objects").forEach((child, index) => {
      if (!child || child.parentNode === el) return
      child.slot = model.slots[index]
      el.append(child)
    })
  }

  root.addEventListener("click", ({target, detail}) => {
    if (target.getRootNode() !== root) return
    const row = target.closest("tr")?.querySelector("input")
    if (row && target !== row) row.click()
    const bound = target.closest("[data-click]")
    // A double click must not press a button that its first click brought under the pointer.
    if (!bound || (detail > 1 && bound.dataset.click !== clicked)) return
    clicked = bound.dataset.click
    send({click: clicked})
  })
  root.addEventListener("click", (event) => {
    // A browser does not look for a link's fragment inside a shadow root.
    const link = event.target.closest("a[href^='#']")
    if (!link) return
    event.preventDefault()
    root.querySelector(link.hash).scrollIntoView()
  })
  // This follows a child's own message on the same socket, so its answer says that the child's was heard too.
  el.addEventListener("message-sent", (event) => {
    event.stopPropagation()
    if (event.composedPath()[0] === el) showState()
    else send()
  })

  model.on("html", showHtml)
  model.on(["busy", "acknowledged"], showState)
  model.on("objects", placeChildren)
  // BokehJS takes models that have just arrived for its own until it next sends something, and would send one back
  // whole, arrays and all, with that one's first message.
  model.on("objects", () => send())
  model.on("msg:custom", (message) => "filename" in message && download(message))
  showHtml()
  placeChildren()
  send()
  return {...line, showHtml}
}
