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
  labelCells(table);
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

function downloadCsv(name, lines) {
  download(`${name}.csv`, lines.map((line) => `${line.map(csvField).join(",")}\r\n`).join(""));
}

// Which of `entries`, each a list of shown texts, a query means. A whole name means only itself;
// otherwise each word typed must start a word that is shown.
function matching(query, entries) {
  const typed = query.trim().toLowerCase().split(/\s+/);
  const whole = typed.join(" ");
  if (!whole) return entries.map(() => true);
  const exact = entries.map((texts) => texts.some((text) => text.toLowerCase() === whole));
  if (exact.includes(true)) return exact;
  const starts = typed.map((word) => new RegExp(
    `(^|[^\\p{L}\\p{N}.])${word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}`, "iu",
  ));
  return entries.map((texts) => starts.every((start) => texts.some((text) => start.test(text))));
}

// A phone shows each row as a card, in which a cell carries its column's name.
function labelCells(table) {
  const titles = [...table.tHead.rows[0].cells].map((head) => head.textContent);
  for (const row of table.tBodies[0].rows) {
    [...row.cells].forEach((cell, column) => { cell.dataset.label = titles[column]; });
  }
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
  const shownTexts = new Map();
  const textsOf = (row) => shownTexts.get(row) ?? shownTexts.set(
    row, row.map((value, column) => (value === null ? "" : formats[column](value))),
  ).get(row);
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
    labelCells(find("table"));
    const total = found.length.toLocaleString("en");
    find("output").textContent = `Showing ${body.rows.length} of ${total} ${listing.dataset.name}`;
    find(".more").hidden = shown >= found.length;
  }

  function search() {
    const query = find("input").value;
    const wanted = matching(query, query ? rows.map(textsOf) : rows);
    found = rows.filter((_, row) => wanted[row]);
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
    downloadCsv(listing.dataset.name, [columns.map((column) => column.key), ...found]);
  });
  // After Back, a browser may refill the box without an input event.
  window.addEventListener("pageshow", () => setTimeout(search));
  draw();
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll(".listing").forEach(makeListing);

// An address is a section's id, and perhaps a slash and something for that section to show.
function goTo(address) {
  const [id, detail] = decodeURIComponent(address).split("/");
  const sections = [...document.querySelectorAll("main > section")];
  if (!document.body.classList.contains("one-at-a-time")) {
    document.getElementById(id)?.scrollIntoView();
    return;
  }
  const chosen = sections.find((section) => section.id === id) ?? sections[0];
  sections.forEach((section) => { section.hidden = section !== chosen; });
  document.querySelectorAll("nav a").forEach((link) => {
    link.ariaCurrent = link.hash === `#${chosen.id}` ? "page" : null;
  });
  document.querySelectorAll("nav select").forEach((menu) => {
    menu.value = [...menu.options].some((option) => option.value === chosen.id) ? chosen.id : "";
    menu.ariaCurrent = menu.value ? "page" : null;
  });
  chosen.dataset.detail = detail ?? "";
  chosen.dispatchEvent(new Event("visit"));
  window.scrollTo(0, 0);
}

// In a notebook's frame, following a link would load the notebook.
function follow(address) {
  if (window.self === window.top) window.history.pushState(null, "", `#${address}`);
  goTo(address);
}

document.querySelectorAll('a[href^="#"]').forEach((link) => link.addEventListener("click", (event) => {
  event.preventDefault();
  follow(link.getAttribute("href").slice(1));
}));
document.querySelectorAll("nav select").forEach((menu) => {
  menu.addEventListener("change", () => follow(menu.value));
});
if (document.body.classList.contains("one-at-a-time")) {
  const goToAddress = () => goTo(window.location.hash.slice(1));
  window.addEventListener("popstate", goToAddress);
  window.addEventListener("load", () => window.scrollTo(0, 0));
  goToAddress();
}

window.addEventListener("beforeprint", () => {
  document.querySelectorAll("details").forEach((details) => { details.open = true; });
});
