"use strict";

const ROWS_AT_FIRST = 25;
const ROWS_MORE = 200;
const collator = new Intl.Collator("en", { numeric: true });

// Missing values come last in both directions.
function compare(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null);
  return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

function onSort(table, sort) {
  const heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const ascending = head.getAttribute("aria-sort") !== "ascending";
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    sort(column, ascending ? 1 : -1);
  }));
}

function makeSortable(table) {
  const order = (cell) => {
    if (!("order" in cell.dataset)) return null;
    return cell.classList.contains("number") ? Number(cell.dataset.order) : cell.dataset.order;
  };
  onSort(table, (column, direction) => {
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => compare(order(a.cells[column]), order(b.cells[column]), direction));
    table.tBodies[0].append(...rows);
  });
}

// A leading apostrophe keeps a spreadsheet from running text as a formula.
function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(\s*[=+\-@])/, "'$1").replaceAll('"', '""')}"`;
}

function download(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  link.download = name;
  link.click();
}

function numberFormat({ digits, percent, signed }) {
  return new Intl.NumberFormat("en", {
    style: percent ? "percent" : "decimal",
    signDisplay: signed ? "exceptZero" : "auto",
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  }).format;
}

function makeListing(listing) {
  const find = (selector) => listing.querySelector(selector);
  const columns = JSON.parse(find("script").textContent);
  const formats = columns.map((column) => (column.number ? numberFormat(column.number) : String));
  const rows = columns[0].values.map((_, row) => columns.map(
    ({ texts, values }) => (texts && values[row] !== null ? texts[values[row]] : values[row]),
  ));
  let found = rows;
  let shown = ROWS_AT_FIRST;

  function draw() {
    const body = find("tbody");
    body.replaceChildren();
    for (const row of found.slice(0, shown)) {
      const line = body.insertRow();
      row.forEach((value, column) => {
        const cell = line.insertCell();
        cell.textContent = value === null ? "\u2013" : formats[column](value);
        if (columns[column].number) cell.className = "number";
      });
    }
    const total = found.length.toLocaleString("en");
    find("output").textContent = `Showing ${body.rows.length} of ${total} ${listing.dataset.name}`;
    find(".more").hidden = shown >= found.length;
  }

  function search() {
    const words = find("input").value.toLowerCase().split(/\s+/);
    found = rows.filter((row) => {
      const text = row.join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    shown = ROWS_AT_FIRST;
    draw();
  }

  onSort(find("table"), (column, direction) => {
    rows.sort((a, b) => compare(a[column], b[column], direction));
    search();
  });
  find("input").addEventListener("input", search);
  find(".more").addEventListener("click", () => {
    shown += ROWS_MORE;
    draw();
  });
  find(".export").addEventListener("click", () => {
    const lines = [columns.map((column) => column.key), ...found];
    const text = lines.map((line) => `${line.map(csvField).join(",")}\r\n`).join("");
    download(`${listing.dataset.name}.csv`, text);
  });
  draw();
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll(".listing").forEach(makeListing);

// Scrolling by script also works in a notebook's frame, where a link would load the notebook.
document.querySelectorAll("nav a").forEach((link) => link.addEventListener("click", (event) => {
  if (window.self === window.top) return;
  event.preventDefault();
  document.getElementById(link.hash.slice(1)).scrollIntoView();
}));

window.addEventListener("beforeprint", () => {
  document.querySelectorAll("details").forEach((details) => { details.open = true; });
});
