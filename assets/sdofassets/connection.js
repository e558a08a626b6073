// Sets `data-connection` on the root element when the websocket fails. It runs before Bokeh, which says nothing of
// a connection that never opened.

window.WebSocket = class extends WebSocket {
  constructor(...parameters) {
    super(...parameters)
    let failure = "refused"
    this.addEventListener("open", () => (failure = "lost"))
    this.addEventListener("close", () => {
      document.documentElement.dataset.connection = failure
      document.getElementById("origin").textContent = location.host
    })
  }
}

document.addEventListener("click", (event) => event.target.id === "reload" && location.reload())
// A page that comes back from the browser's history has lost its connection on the way.
window.addEventListener("pageshow", (event) => event.persisted && location.reload())
