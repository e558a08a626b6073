// What several components do to their elements.

/**
 * What Panel gives a component's `render`. The model has the parameters of the Python class.
 * @typedef {{model: any, el: HTMLElement}} Context
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function create(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

let waiting = null // a drag's newest message, and its component's `send`

function sendWaiting() {
  const {send, message} = waiting ?? {}
  waiting = null
  send?.(message)
}

/**
 * A component's one line to the server, which hears the gestures of all components in the order they were made.
 * @param {Context} context
 */
export function connect({model, el}) {
  let sent = model.acknowledged
  const isHeard = () => model.acknowledged >= sent
  const isDragging = () => waiting?.send === send
  const isAnswered = () => isHeard() && !isDragging()

  // Gives the message's number. The page around `el` is busy until it is answered.
  function send(message = {}) {
    sendWaiting()
    const number = Math.max(sent, model.acknowledged) + 1 // a notebook may show one component twice
    sent = number
    model.send_msg({...message, number})
    el.dispatchEvent(new Event("message-sent", {bubbles: true, composed: true}))
    return number
  }

  // A drag sends only its newest position: once the last is answered, or else just before any other message.
  function drag(message) {
    if (!isDragging()) sendWaiting()
    waiting = {send, message}
    if (isHeard()) sendWaiting()
  }

  // Calls `show` when these parameters change, but never with a state that would undo an unanswered gesture.
  function follow(names, show) {
    model.on([...names, "acknowledged"], () => queueMicrotask(() => isAnswered() && show()))
  }

  model.on("acknowledged", () => queueMicrotask(() => isHeard() && isDragging() && sendWaiting()))
  return {send, drag, follow, isAnswered}
}

/** @param {Node} node */
export const hostOf = (node) => /** @type {ShadowRoot} */ (node.getRootNode()).host

/**
 * Has the plots in the slots `model.cursors` mark a time and a value.
 * @param {Context} context
 * @param {{time: number, value: number}} detail
 */
export function markMoment({model, el}, detail) {
  for (const plot of hostOf(el).parentElement?.children ?? []) {
    if (model.cursors.includes(plot.slot)) plot.dispatchEvent(new CustomEvent("cursor", {detail}))
  }
}

/**
 * Whether an element is laid out, on the page that is on show. Safari before 17.4 lacks `checkVisibility`.
 * @param {Element} element
 */
export function isShown(element) {
  for (let outer = element; outer; outer = outer.assignedSlot ?? outer.parentElement ?? hostOf(outer)) {
    if (outer.hasAttribute("inert")) return false
  }
  return element.getClientRects().length > 0
}

/**
 * @param {string} filename
 * @param {Blob} blob
 */
export function save(filename, blob) {
  const href = URL.createObjectURL(blob)
  create("a", {href, download: filename}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
