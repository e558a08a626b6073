// A chosen or dropped file is only offered, by name and size. The server then asks for it chunk by chunk, so it can
// refuse or stop at any point, and no message comes near the websocket's limit.

import {create, isShown, sender} from "sdof/dom.js"

/** @param {import("sdof/dom.js").Context} context */
export function showChooser({model, el}) {
  const chooser = create("input", {type: "file", hidden: true})
  const button = create("button", {className: "primary", textContent: model.label})
  const veil = create("div", {className: "dropping", hidden: true})
  veil.textContent = "Drop the file to find its modes"
  let offered = {file: null, serial: 0}

  const send = sender({model, el})

  function offer(file) {
    if (!file) return
    offered = {file, serial: offered.serial + 1}
    send({name: file.name, size: file.size, serial: offered.serial})
  }

  const takes = (event) => isShown(el) && event.dataTransfer.types.includes("Files")
  button.addEventListener("click", () => chooser.click())
  chooser.addEventListener("change", () => {
    offer(chooser.files[0])
    chooser.value = "" // or choosing the same file again would raise no event
  })
  document.addEventListener("dragover", (event) => {
    if (!takes(event)) return
    event.preventDefault()
    veil.hidden = false
  })
  document.addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) veil.hidden = true
  })
  document.addEventListener("drop", (event) => {
    veil.hidden = true
    if (!takes(event)) return
    event.preventDefault()
    offer(event.dataTransfer.files[0])
  })

  model.on("label", () => (button.textContent = model.label))
  model.on("msg:custom", async ({serial, start, stop}) => {
    if (serial !== offered.serial) return
    // No bytes tell the server that the file cannot be read, as when it is a folder or has been moved.
    const bytes = await offered.file
      .slice(start, stop)
      .arrayBuffer()
      .catch(() => null)
    send({serial, bytes})
  })
  el.append(chooser, button, veil)
  return {offer, send}
}

export const render = (context) => void showChooser(context)
