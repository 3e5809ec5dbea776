// Rows are sorted within their section, so controls and quoted rows stay apart.
function sortBy(heading) {
  const sorted = heading.getAttribute("aria-sort");
  const bestIsHigh = heading.textContent.includes("↑");
  const descending = sorted ? sorted === "ascending" : bestIsHigh;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const order = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    const numbers = ("value" in b.dataset) - ("value" in a.dataset);
    if (numbers) return numbers; // undefined figures go last, either way
    const gap =
      "value" in a.dataset
        ? a.dataset.value - b.dataset.value
        : a.firstChild.textContent.localeCompare(b.firstChild.textContent, "en", { numeric: true });
    return descending ? -gap : gap;
  };
  for (const body of heading.closest("table").tBodies) body.append(...[...body.rows].sort(order));
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
