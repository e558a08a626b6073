// Fills each `data-list` element with a copy of its template for every row that the server sends.

function createRow(list, send) {
  const row = document.getElementById(list.dataset.list).content.firstElementChild.cloneNode(true)
  const action = list.dataset.choose
  const box = row.querySelector("input")
  if (action) {
    box.addEventListener("change", () => send(action, box.value, box.checked ? "on" : ""))
    row.addEventListener("click", (event) => event.target === box || box.click())
  }
  return row
}

function showLists(lists, send) {
  for (const list of document.querySelectorAll("[data-list]")) {
    const rows = lists[list.dataset.list] ?? []
    // Rows are reused, so that the keyboard's focus survives a refit.
    while (list.children.length > rows.length) list.lastElementChild.remove()
    while (list.children.length < rows.length) list.append(createRow(list, send))
    rows.forEach((cells, index) => {
      const row = list.children[index]
      if (row.matches("option")) Object.assign(row, {value: cells.value, textContent: cells.label})
      for (const cell of row.querySelectorAll("[data-cell]")) cell.textContent = cells[cell.dataset.cell]
      const box = row.querySelector("input")
      if (box) Object.assign(box, {value: index + 1, checked: Boolean(cells.chosen), ariaLabel: cells.label})
    })
    // A link's choice can be made only once the options have come.
    if (list.dataset.first && rows.length) {
      list.value = list.dataset.first
      delete list.dataset.first
    }
  }
}
