// Fits any page to the room: one plot over the whole window, and on a phone a plot that stays in sight of its
// slider. A page's HTML and styles need know nothing of these.

import {create} from "sdof/dom.js"
import {showLayout} from "sdof/layout.js"
import {savePicture, titleOf} from "sdof/saving.js"

const CARD = ".chart, .pane, .card"
const PHONE_PIXELS = 760
const PIN_MILLISECONDS = 1500 // after the finger has left, for the last answer to be seen

const slotOf = (card) => card.querySelector(".plot > slot").name
/** @returns {HTMLSlotElement[]} */
const slotsIn = (root) => [...root.querySelectorAll(".plot > slot")]
const cardsIn = (root) =>
  new Set(
    slotsIn(root)
      .map((slot) => slot.closest(CARD))
      .filter(Boolean),
  )

/** @param {import("sdof/dom.js").Context} context */
export function showRoom({model, el}) {
  let enlarged = null // the first slot of the card that fills the window
  let pinned = null // the slot of the plot that floats over a phone's page, and at which edge
  let timer, scrolled

  function addTools(card) {
    const isLarge = slotOf(card) === enlarged
    const tools = create("span", {className: "tools"})
    const addButton = (tool, label, text = "") => {
      const button = create("button", {className: tool, ariaLabel: label, title: label, textContent: text})
      tools.appendChild(button).dataset.tool = tool
    }
    if (isLarge && slotOf(card) !== "rig")
      for (const format of ["PNG", "SVG"]) addButton(format.toLowerCase(), `Save ${format}`, `Save ${format}`)
    addButton("enlarge", isLarge ? "Close" : "Enlarge or save")
    tools.lastElementChild.ariaDescription = titleOf(card)
    const header = card.querySelector("header")
    header?.toggleAttribute("data-tooled", true)
    ;(header ?? card).append(tools)
    if (!isLarge) return
    card.dataset.enlarged = ""
    const sliders =
      card.closest(".group")?.querySelector(".priors") ?? card.getRootNode().querySelector(".controls, .sliders")
    card.closest("#page").dataset.covered = ""
    if (sliders?.querySelector(".control") && !sliders.contains(card)) sliders.dataset.docked = ""
  }

  // The server's HTML gains the browser's own state before it is shown, so that a new answer keeps that state.
  function decorate(content) {
    const cards = [...cardsIn(content)]
    if (!cards.some((card) => slotOf(card) === enlarged)) enlarged = null
    cards.forEach(addTools)
    const slot = pinned && slotsIn(content).find(({name}) => name === pinned.slot)
    if (slot) Object.assign(slot.dataset, {pinned: pinned.edge, title: titleOf(slot.closest(CARD))})
  }

  const {showHtml, send} = showLayout({model, el}, decorate)
  const root = el.shadowRoot
  const docking = new ResizeObserver(([{target}]) =>
    el.style.setProperty("--dock", `${/** @type {HTMLElement} */ (target).offsetHeight}px`),
  )

  function enlarge(slot) {
    const name = slot ?? enlarged
    if (slot) scrolled = scrollY
    enlarged = slot
    docking.disconnect()
    el.style.removeProperty("--dock")
    showHtml()
    for (const dock of root.querySelectorAll("[data-docked]")) docking.observe(dock)
    if (!slot) scrollTo(scrollX, scrolled)
    ;[...cardsIn(root)]
      .find((card) => slotOf(card) === name)
      ?.querySelector(/** @type {"button"} */ (".enlarge"))
      .focus({preventScroll: true})
  }

  root.addEventListener("click", (event) => {
    const target = /** @type {HTMLElement} */ (event.target)
    const tool = target.getRootNode() === root && target.dataset.tool
    if (!tool) return
    const card = target.closest(CARD)
    if (tool === "enlarge") return enlarge(enlarged ? null : slotOf(card))
    const figures = slotsIn(card).map((slot) => slot.assignedElements()[0].shadowRoot.querySelector(".canvas"))
    savePicture(
      card,
      figures.filter((figure) => figure?.parentElement.hasAttribute("data-drawn")),
      tool,
    )
  })
  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "Escape" || !enlarged) return
      event.stopPropagation() // or the plot would also drop its guess
      enlarge(null)
    },
    {capture: true},
  )
  addEventListener("popstate", () => enlarged && enlarge(null))

  // A control names the plots that show it best in `data-shows`. Otherwise it is the first plot that follows it.
  function plotFor(control) {
    const slots = slotsIn(root).filter(({name}) => name !== "rig")
    const named = (control.dataset.shows ?? "").split(" ").map((name) => slots.find((slot) => slot.name === name))
    return (
      named.find(Boolean) ??
      slots.find((slot) => control.compareDocumentPosition(slot) & Node.DOCUMENT_POSITION_FOLLOWING)
    )
  }

  function pin(wanted) {
    if (JSON.stringify(wanted) === JSON.stringify(pinned)) return
    pinned = wanted
    showHtml()
  }

  root.addEventListener("input", (event) => {
    const [input] = /** @type {HTMLInputElement[]} */ (event.composedPath())
    const control = /** @type {Element} */ (event.target).assignedSlot?.closest(".control")
    if (innerWidth > PHONE_PIXELS || enlarged || !control || input.type !== "range") return
    const slot = plotFor(control),
      box = slot?.parentElement.getBoundingClientRect()
    const edge = control.getBoundingClientRect().top < innerHeight / 2 ? "bottom" : "top"
    pin(slot && (box.top < 0 || box.bottom > innerHeight) ? {slot: slot.name, edge} : null)
    unpinSoon()
  })
  let isTouching = false
  function unpinSoon() {
    clearTimeout(timer)
    if (!isTouching && pinned) timer = setTimeout(() => pin(null), PIN_MILLISECONDS)
  }
  for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
    addEventListener(
      type,
      () => {
        isTouching = type === "pointerdown"
        unpinSoon()
      },
      {capture: true},
    )
  }
  return send
}

export const render = (context) => void showRoom(context)
