// Puts a chosen or dropped file in the page's file input. It runs as the page appears, seconds before the server
// is connected, so that a quick visitor's file waits there and the browser does not open it instead.

const chooser = document.querySelector("input[type=file]")
const showDropping = (shown) => document.getElementById("page").toggleAttribute("data-dropping", shown)

for (const button of document.querySelectorAll("[data-open]")) button.addEventListener("click", () => chooser.click())

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return
  event.preventDefault()
  showDropping(true)
})
document.addEventListener("dragleave", (event) => event.relatedTarget || showDropping(false))
document.addEventListener("drop", (event) => {
  showDropping(false)
  if (!event.dataTransfer.files.length) return
  event.preventDefault()
  chooser.files = event.dataTransfer.files
  chooser.dispatchEvent(new Event("change"))
})
