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

/**
 * Gives the function that sends a message to the server, and marks the page around `el` as busy until it is answered.
 * @param {Context} context
 */
export const sender =
  ({model, el}) =>
  (/** @type {object} */ message) => {
    model.send_msg(message)
    el.dispatchEvent(new Event("message-sent", {bubbles: true, composed: true}))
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
