// A chosen or dropped file is only offered, by name and size. The server then asks for it chunk by chunk, so it can
// refuse or stop at any point, and no message comes near the websocket's limit.

import {connect, create, isShown, save} from "sdof/dom.js"
import {openShelf} from "sdof/keeping.js"

// A ping waits behind a chunk, so on a slow network the chunks are small, or the server would seem not to answer.
const LEAST_CHUNK_BYTES = 2 ** 14
const CHUNK_MILLISECONDS = 1000

// One that cannot be opened is offered empty, so that it gets a row and the rest of its folder still follows.
const fileOf = (entry) => new Promise((resolve) => entry.file(resolve, () => resolve(new File([], entry.name))))

/** @param {import("sdof/dom.js").Context} context */
export function showChooser({model, el}) {
  const chooser = create("input", {type: "file", hidden: true, multiple: model.multiple})
  const button = create("button", {className: "primary", textContent: model.label})
  const veil = create("div", {className: "dropping", hidden: true})
  veil.textContent = model.multiple ? "Drop files, a folder or a zip" : "Drop the file to find its modes"
  const shelf = openShelf(model.shelf)
  const {send} = connect({model, el})
  let serial = Math.max(0, ...shelf.offers.map((each) => each.serial), shelf.memo?.newest ?? 0)
  let last = {bytes: 0, time: 0}

  function offer(file, recorded = false, name = file?.name) {
    if (!file) return
    const offered = {serial: ++serial, name, size: file.size, recorded}
    shelf.keep(offered, file)
    send(offered)
    return serial
  }

  // Each file goes by its path, since a folder's name may hold the value.
  async function offerFolder(folder) {
    const reader = folder.createReader()
    for (let more = true; more; ) {
      const entries = await new Promise((resolve) => reader.readEntries(resolve))
      more = entries.length > 0
      for (const entry of entries.filter(({name}) => !name.startsWith("."))) {
        if (entry.isDirectory) await offerFolder(entry)
        else offer(await fileOf(entry), false, entry.fullPath.slice(1))
      }
    }
  }

  // No bytes tell the server that the file cannot be read, as when it is a folder.
  async function sendChunk({serial, start, stop}) {
    const growth = start ? Math.min(CHUNK_MILLISECONDS / (performance.now() - last.time), 4) : 0
    const length = Math.max(Math.round(last.bytes * growth), LEAST_CHUNK_BYTES)
    const bytes = await shelf.read(serial, start, Math.min(stop, start + length))
    last = {bytes: bytes?.byteLength ?? 0, time: performance.now()}
    send({serial, start, bytes})
  }

  const takes = (event) => isShown(el) && event.dataTransfer.types.includes("Files")
  button.addEventListener("click", () => chooser.click())
  chooser.addEventListener("change", () => {
    for (const file of chooser.files) offer(file)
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
    if (!model.multiple) return offer(event.dataTransfer.files[0])
    for (const item of event.dataTransfer.items) {
      const entry = item.webkitGetAsEntry()
      if (entry?.isDirectory) offerFolder(entry)
      else offer(item.getAsFile())
    }
  })

  model.on("label", () => (button.textContent = model.label))
  model.on("memo", () => shelf.remember(model.memo))
  model.on("msg:custom", async (message) => {
    if ("save" in message) {
      const bytes = await shelf.read(message.save)
      if (bytes) save(message.name, new Blob([bytes]))
      else alert("This tab can no longer read that recording, so it cannot be saved.")
    } else if ("forget" in message) shelf.forget(message.forget)
    else sendChunk(message)
  })
  if (shelf.offers.length) send({kept: shelf.offers, memo: shelf.memo})
  el.append(chooser, button, veil)
  return {offer, send}
}

export const render = (context) => void showChooser(context)
