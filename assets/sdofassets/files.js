// Files to and from the server.

function save({filename, text}) {
  const href = URL.createObjectURL(new Blob([text], {type: "application/octet-stream"}))
  Object.assign(document.createElement("a"), {href, download: filename}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

// A chosen or dropped file is only offered, by name and size. The server then asks for it chunk by chunk, so it
// can refuse or stop at any point, and no message comes near the websocket's limit.
function offerFiles(model, send) {
  const chooser = document.querySelector("input[type=file]")
  if (!chooser) return null
  const page = document.getElementById("page")
  let offered = {}

  function offer(file) {
    if (file) offered = {file, serial: send("upload", file.name, String(file.size))}
  }

  chooser.addEventListener("change", () => {
    offer(chooser.files[0])
    chooser.value = "" // or choosing the same file again would raise no event
  })
  for (const button of document.querySelectorAll("[data-open]")) button.addEventListener("click", () => chooser.click())
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return
    event.preventDefault()
    page.toggleAttribute("data-dropping", true)
  })
  document.addEventListener("dragleave", (event) => event.relatedTarget || page.removeAttribute("data-dropping"))
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return
    event.preventDefault()
    page.removeAttribute("data-dropping")
    offer(event.dataTransfer.files[0])
  })

  return async function sendChunk({upload, start, stop}) {
    const {file, serial} = offered
    if (upload !== serial) return
    // No bytes tell the server that the file cannot be read, as when it is a folder or has been moved.
    const bytes = await file.slice(start, stop).arrayBuffer().catch(() => null)
    model.send_msg({action: "chunk", upload, bytes})
  }
}
