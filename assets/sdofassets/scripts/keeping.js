// Keeps a visitor's files, and what the server says of them, through a reload of their tab and for nobody else.
// The list is in sessionStorage, which goes with the tab. The bytes are in the browser's cache, encrypted by a key that
// only the list holds. Plain HTTP has neither cache nor cipher, so there a small file goes into sessionStorage too.

const PREFIX = "sdof:"
const MOST_BYTES = 200e6
const PART_BYTES = 2 ** 23
const TAG_BYTES = 16 // which AES-GCM adds to each part
const ABSENCE_MILLISECONDS = 5 * 60_000
const ORPHAN_MILLISECONDS = 24 * 3_600_000

/** @typedef {{serial: number, name: string, size: number, recorded: boolean}} Offer */

const atRisk = new Set()
const releases = new Map()

// A browser may refuse storage altogether, or be out of room. Both only mean that a file is not kept.
const attempt = (action) =>
  Promise.resolve()
    .then(action)
    .catch(() => null)

function storedKeys(prefix) {
  try {
    return Object.keys(sessionStorage).filter((key) => key.startsWith(prefix))
  } catch {
    return []
  }
}

function markRisk(key, isAtRisk) {
  if (isAtRisk) atRisk.add(key)
  else atRisk.delete(key)
  document.documentElement.toggleAttribute("data-unkept", atRisk.size > 0)
}

// Reopening a closed tab brings its sessionStorage back, and by then somebody else may be at the computer.
export function forgetAfterAbsence() {
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"))
  const [left] = storedKeys(`${PREFIX}left`).map((key) => Number(sessionStorage.getItem(key)))
  const isAbandoned = visit?.type !== "reload" && performance.timeOrigin - left > ABSENCE_MILLISECONDS
  for (const key of storedKeys(isAbandoned ? PREFIX : `${PREFIX}left`)) sessionStorage.removeItem(key)
  addEventListener("pagehide", () => {
    if (storedKeys(PREFIX).length) sessionStorage.setItem(`${PREFIX}left`, String(Date.now()))
  })
}

// A duplicated tab shares its original's encrypted files, so each tab holds a lock on those that it lists.
function hold(address) {
  navigator.locks.request(address, {mode: "shared"}, () => new Promise((release) => releases.set(address, release)))
}

// A closed tab cannot delete its files, which nobody can read any more.
async function deleteOrphans() {
  const cache = await caches.open(PREFIX)
  for (const {url} of await cache.keys()) {
    if (Date.now() - Number(url.split("/").at(-1)) < ORPHAN_MILLISECONDS) continue
    await navigator.locks.request(url, {ifAvailable: true}, (lock) => lock && cache.delete(url))
  }
}

// Every file has a key of its own, so a part's number can be its nonce.
async function cipher(direction, blob, secret) {
  const key = await crypto.subtle.importKey("raw", new Uint8Array(secret), "AES-GCM", false, [direction])
  const step = PART_BYTES + (direction === "decrypt" ? TAG_BYTES : 0)
  const parts = []
  for (let start = 0; start < blob.size; start += step) {
    const method = {name: "AES-GCM", iv: new Uint32Array([parts.length, 0, 0])}
    parts.push(
      new Blob([await crypto.subtle[direction](method, key, await blob.slice(start, start + step).arrayBuffer())]),
    )
  }
  return new Blob(parts)
}

// Gives what `load` needs.
async function store(file) {
  if (!isSecureContext) {
    const reader = new FileReader()
    reader.readAsDataURL(file)
    await new Promise((resolve, reject) => Object.assign(reader, {onload: resolve, onerror: reject}))
    return {address: reader.result}
  }
  const secret = [...crypto.getRandomValues(new Uint8Array(32))]
  const address = `${location.origin}/kept/${crypto.randomUUID()}/${Date.now()}`
  hold(address)
  await (await caches.open(PREFIX)).put(address, new Response(await cipher("encrypt", file, secret)))
  return {address, secret}
}

async function load({address, secret}) {
  if (!secret) return (await fetch(address)).blob()
  return cipher("decrypt", await (await caches.match(address)).blob(), secret)
}

/** @param {string} name Tells one component's files from another's. */
export function openShelf(name) {
  const prefix = `${PREFIX}${name}:`
  const stored = (key) => JSON.parse(sessionStorage.getItem(key))
  const entries = storedKeys(`${prefix}file`).map(stored)
  const blobs = new Map()
  const storing = new Map()
  const keyOf = (serial) => `${prefix}file${serial}`
  for (const {address, secret} of entries) if (secret) hold(address)
  attempt(deleteOrphans)
  addEventListener("beforeunload", (event) => atRisk.size && event.preventDefault())

  /**
   * @param {Offer} offer
   * @param {Blob} file
   */
  function keep(offer, file) {
    const key = keyOf(offer.serial)
    blobs.set(offer.serial, file)
    markRisk(key, true)
    if (file.size > MOST_BYTES) return
    const kept = attempt(async () => {
      sessionStorage.setItem(key, JSON.stringify({offer, ...(await store(file))}))
      markRisk(key, false)
    })
    storing.set(offer.serial, kept)
  }

  // The kept copy also stands in for a file that has since been moved or changed.
  async function read(serial, start, stop) {
    const slice = () => blobs.get(serial).slice(start, stop).arrayBuffer()
    const fromCopy = async () => {
      blobs.set(serial, await load(stored(keyOf(serial))))
      return slice()
    }
    return (await attempt(slice)) ?? attempt(fromCopy)
  }

  async function forget(serial) {
    blobs.delete(serial)
    await storing.get(serial)
    markRisk(keyOf(serial), false)
    await attempt(async () => {
      const {address} = stored(keyOf(serial))
      sessionStorage.removeItem(keyOf(serial))
      releases.get(address)()
      await navigator.locks.request(address, async () => (await caches.open(PREFIX)).delete(address))
    })
  }

  return {
    /** @type {Offer[]} */
    offers: entries.map(({offer}) => offer).sort((a, b) => a.serial - b.serial),
    memo: storedKeys(`${prefix}memo`).map(stored)[0] ?? null,
    remember: (memo) => attempt(() => sessionStorage.setItem(`${prefix}memo`, memo)),
    keep,
    read,
    forget,
  }
}
