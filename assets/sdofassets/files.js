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
  let offered = {}

  chooser.addEventListener("change", () => {
    const [file] = chooser.files
    if (file) offered = {file, serial: send("upload", file.name, String(file.size))}
    chooser.value = "" // or choosing the same file again would raise no event
  })

  return async function sendChunk({upload, start, stop}) {
    const {file, serial} = offered
    if (upload !== serial) return
    // No bytes tell the server that the file cannot be read, as when it is a folder or has been moved.
    const bytes = await file.slice(start, stop).arrayBuffer().catch(() => null)
    model.send_msg({action: "chunk", upload, bytes})
  }
}
