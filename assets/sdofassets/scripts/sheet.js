// A page's layout whose HTML has boxes and menus of its own, and whose state the tab keeps through a reload.

import {create} from "sdof/dom.js"
import {openShelf} from "sdof/keeping.js"
import {showRoom} from "sdof/room.js"

const COPIED_MILLISECONDS = 2000

// The newer way needs HTTPS, which a classroom's server often lacks.
function copy(text) {
  const box = create("textarea", {value: text, readOnly: true})
  box.style.cssText = "position: fixed; opacity: 0"
  document.body.append(box)
  box.select()
  const isCopied = document.execCommand("copy")
  box.remove()
  return isCopied
}

/** @param {import("sdof/dom.js").Context} context */
export function render({model, el}) {
  const send = showRoom({model, el})
  el.classList.add("layout")
  const root = el.shadowRoot
  const shelf = openShelf("sheet")
  const answers = new WeakMap() // for each box, the number of the last text that it sent
  let typing, records

  // A box that has been typed in no longer follows its HTML by itself.
  function showValues() {
    for (const box of /** @type {NodeListOf<HTMLInputElement>} */ (root.querySelectorAll("[data-field]"))) {
      const text = box.getAttribute("value")
      if (box !== typing && !(answers.get(box) > model.acknowledged) && box.value !== text) box.value = text
    }
  }

  root.addEventListener("input", ({target}) => (typing = target))
  root.addEventListener("focusout", () => (typing = null))
  root.addEventListener("change", (event) => {
    const box = /** @type {HTMLInputElement} */ (event.target)
    if (!box.dataset.field) return
    typing = null
    answers.set(box, send({field: box.dataset.field, text: box.value}))
  })
  root.addEventListener("submit", (event) => event.preventDefault())
  root.addEventListener("click", (event) => {
    const button = /** @type {HTMLElement} */ (event.target)
    if (!("copy" in button.dataset)) return
    const link = `${location.origin}${location.pathname}?page=experiment&teacher=${model.secret}`
    button.dataset.copy = copy(link) ? "Copied" : "Not allowed"
    button.focus()
    setTimeout(() => (button.dataset.copy = ""), COPIED_MILLISECONDS)
  })

  model.on(["html", "acknowledged"], () => queueMicrotask(showValues))
  model.on("memo", () => shelf.remember(model.memo))
  model.on("msg:custom", async ({file, start, stop}) => {
    if (!file) return
    records ??= openShelf("data")
    send({file, start, bytes: await records.read(file, start, stop)})
  })
  showValues()
  send({kept: shelf.memo})
}
