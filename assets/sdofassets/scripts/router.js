// Ties the app's pages to the address bar and the browser's history, and watches the connection.

import {forgetAfterAbsence} from "sdof/keeping.js"
import {showLayout} from "sdof/layout.js"

const PING_MILLISECONDS = 5000
const MOST_UNANSWERED_PINGS = 3
const LINK_MILLISECONDS = 300

// A network that vanishes closes no socket for minutes, so the page asks whether the server is still there.
function watchConnection(model) {
  const state = document.documentElement.dataset
  let unanswered = 0
  delete state.connection
  setInterval(() => {
    if (state.connection === "lost") return
    if (unanswered++ >= MOST_UNANSWERED_PINGS) state.connection = "silent"
    model.send_msg({ping: true})
  }, PING_MILLISECONDS)
  model.on("msg:custom", () => {
    unanswered = 0
    if (state.connection === "silent") delete state.connection
  })
}

// Each page keeps its own position, which the browser cannot know: to it, they are one document.
function keepScrolling(model) {
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"))
  const isNewVisit = visit?.type === "navigate"
  const positions = (!isNewVisit && history.state?.positions) || {}
  let page = model.page
  let awaited = positions[page] // after a reload, until the results have made the page long enough
  let timer

  const lengthening = new ResizeObserver(() => {
    if (awaited) scrollTo(0, awaited)
    if (!awaited || Math.abs(scrollY - awaited) < 1) awaited = 0
  })
  lengthening.observe(document.getElementById("app"))
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => (awaited = 0), {passive: true})
  addEventListener("scroll", () => {
    if (awaited) return
    positions[page] = scrollY
    clearTimeout(timer)
    timer = setTimeout(() => history.replaceState({positions}, ""), 200)
  })
  history.scrollRestoration = "manual"
  model.on("page", () =>
    // Once the rest of the server's message is shown, and before the scroll event that this change of length causes.
    queueMicrotask(() => {
      page = model.page
      awaited = 0
      scrollTo(0, positions[page] ?? 0)
    }),
  )
}

/** @param {import("sdof/dom.js").Context} context */
export function render({model, el}) {
  forgetAfterAbsence()
  const {send, isAnswered} = showLayout({model, el})
  let timer

  function writeLink() {
    clearTimeout(timer)
    el.removeAttribute("data-unlinked")
    // A link from before the visitor's last move would overwrite the entry that they have moved to.
    if (isAnswered() && location.search !== `?${model.query}`)
      history.replaceState(history.state, "", `?${model.query}`)
  }

  // Changing the address costs a browser a frame, and it limits how often that may happen, so a drag ends first.
  function writeLinkSoon() {
    clearTimeout(timer)
    el.toggleAttribute("data-unlinked", true)
    timer = setTimeout(writeLink, LINK_MILLISECONDS)
  }

  el.addEventListener("click", (event) => {
    const link = /** @type {HTMLAnchorElement[]} */ (event.composedPath()).find((node) =>
      node.matches?.("a[href^='?']"),
    )
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey
    if (!link || opensElsewhere || document.documentElement.dataset.connection === "lost") return
    event.preventDefault()
    if (link.hasAttribute("aria-current")) return
    writeLink()
    history.pushState(history.state, "", link.href)
    send({query: link.search.slice(1)})
  })
  model.on("moves", () => history.pushState(history.state, "", location.href))
  addEventListener("popstate", () => {
    if (document.documentElement.dataset.connection === "lost") location.reload()
    else send({query: location.search.slice(1), is_revisit: true})
  })
  const showMode = () =>
    document.documentElement.toggleAttribute("data-presenting", new URLSearchParams(model.query).has("present"))
  showMode()
  model.on("query", showMode)
  model.on("query", writeLinkSoon)
  model.on("acknowledged", () => queueMicrotask(writeLink))
  model.on("title", () => (document.title = model.title))
  addEventListener("blur", writeLink) // as on the way to copy the address
  document.getElementById("preview").remove()
  writeLink()
  watchConnection(model)
  keepScrolling(model)
}
