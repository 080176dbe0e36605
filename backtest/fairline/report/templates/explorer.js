"use strict";

const MINUTE = 60_000;
const MINUTES_A_DAY = 1440;

// The reverse of `_pack` in explorer.py. A missing value is NaN.
async function unpack(base64) {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = bytes.indexOf(10);
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at++)));
  const table = { ...head, values: {}, texts: {} };
  for (const { key, width, scale, texts } of head.columns) {
    const joined = new Uint8Array(head.rows * width);
    for (let plane = 0; plane < width; plane++) {
      for (let i = plane; i < joined.length; i += width) joined[i] = bytes[at++];
    }
    const values = new Float64Array(new (width === 4 ? Float32Array : Float64Array)(joined.buffer));
    if (scale !== 1) for (let row = 0; row < head.rows; row++) values[row] /= scale;
    table.values[key] = values;
    table.texts[key] = texts;
  }
  return table;
}

// As `weekly_mean` in evidence/inference.py: a jackknife over match weeks, and Student's t.
function weeklyMean(bets, rows, values, leastVariance = 0) {
  const byWeek = new Map();
  let count = 0;
  let sum = 0;
  let own = null;
  for (const row of rows) {
    if (Number.isNaN(values[row])) continue;
    const week = bets.values.week[row];
    if (own?.week !== week) own = byWeek.get(week) ?? byWeek.set(week, { week, count: 0, sum: 0 }).get(week);
    own.count += 1;
    own.sum += values[row];
    count += 1;
    sum += values[row];
  }
  const weeks = [...byWeek.values()].sort((a, b) => a.week - b.week);
  const found = { mean: sum / count, count, weeks, reach: NaN };
  if (weeks.length < 2) return found;
  const without = weeks.map((week) => (sum - week.sum) / (count - week.count));
  const average = (numbers) => numbers.reduce((a, b) => a + b) / numbers.length;
  const centre = average(without);
  const variance = (weeks.length - 1) * average(without.map((mean) => (mean - centre) ** 2));
  const error = Math.sqrt(Math.max(variance, leastVariance / count ** 2));
  return { ...found, reach: bets.studentT[weeks.length - 2] * error };
}

function element(parent, name, text = "") {
  const child = parent.appendChild(document.createElement(name));
  child.textContent = text;
  return child;
}

function timeText(minutes) {
  return new Date(minutes * MINUTE).toISOString().slice(0, 16).replace("T", " ").replace(" 00:00", "");
}

// Each series has a name, a colour, dashes and weekly sums.
function drawRunningTotals(svg, series) {
  const add = (name, attributes, text = "") => {
    const child = svg.appendChild(document.createElementNS(svg.namespaceURI, name));
    Object.entries(attributes).forEach(([key, value]) => child.setAttribute(key, value));
    child.textContent = text;
  };
  svg.replaceChildren();
  const lines = series.filter(({ weeks }) => weeks.length).map((line) => {
    let total = 0;
    const ends = line.weeks.map(({ week, sum }) => [week + 7, (total += sum)]);
    return { ...line, points: [[line.weeks[0].week, 0], ...ends] };
  });
  if (!lines.length) return;
  const [[first, last], [low, high]] = [0, 1].map((axis) => {
    const values = lines.flatMap(({ points }) => points.map((point) => point[axis]));
    return [Math.min(...values), Math.max(...values)];
  });
  const { width, height } = svg.getBoundingClientRect();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`); // So that it shrinks to fit paper.
  const [left, top, bottom] = [50, 26, height - 22];
  const x = (day) => left + ((width - left - 2) * (day - first)) / (last - first);
  const y = (units) => bottom - ((bottom - top) * (units - low)) / (high - low || 1);
  const power = 10 ** Math.floor(Math.log10((high - low || 1) / 4));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => (high - low) / size <= 5);
  for (let n = Math.ceil(low / step); n * step <= high; n++) {
    const level = y(n * step);
    add("line", { x1: left, x2: width, y1: level, y2: level, stroke: n ? "#e9ecf0" : "#7b8591" });
    add("text", { x: left - 6, y: level + 4, "text-anchor": "end", fill: "#56606c" }, (n * step + 0).toLocaleString("en"));
  }
  ["start", "middle", "end"].forEach((anchor, n) => {
    const day = Math.round(first + (n * (last - first)) / 2);
    add("text", { x: x(day), y: height - 4, "text-anchor": anchor, fill: "#56606c" }, timeText(day * MINUTES_A_DAY));
  });
  lines.forEach(({ name, colour, dashes, points }, n) => {
    const path = points.map(([day, units]) => `${x(day)},${y(units)}`).join(" ");
    add("polyline", { points: path, fill: "none", stroke: colour, "stroke-width": 1.8, "stroke-dasharray": dashes });
    add("text", { x: left + 190 * n, y: 14, fill: colour }, name);
  });
}

// The rows, in `order`, that pass the filters as they stand on the screen.
function filtered(bets, form, order) {
  const { values, texts } = bets;
  const typed = Object.fromEntries(new FormData(form));
  const tests = [];
  const within = (column, low, high) => {
    if (Number.isNaN(low) && Number.isNaN(high)) return;
    tests.push((row) => !Number.isNaN(column[row]) && !(column[row] < low) && !(column[row] > high));
  };
  for (const key of ["account", "league", "season", "market", "selection", "book"]) {
    const [column, wanted] = [values[key], Number(typed[key])];
    if (typed[key]) tests.push((row) => column[row] === wanted);
  }
  // The portfolio's bets are its members' over again.
  if (!typed.account) tests.push((row) => values.account[row] !== bets.portfolio);
  if (typed.team.trim()) {
    const wanted = matching(typed.team, [...texts.home, ...texts.away].map((team) => [team]));
    const atHome = (row) => wanted[values.home[row]];
    const away = (row) => wanted[texts.home.length + values.away[row]];
    tests.push((row) => atHome(row) || away(row));
    if (typed.stance) {
      const leans = { home: 1, home_or_draw: 1, away: -1, draw_or_away: -1 };
      const lean = texts.selection.map((name) => leans[name?.replaceAll(" ", "_")] ?? 0);
      const sign = typed.stance === "on" ? 1 : -1;
      tests.push((row) => {
        const toHome = sign * lean[values.selection[row]] * (texts.side[values.side[row]] === "lay" ? -1 : 1);
        return toHome > 0 ? atHome(row) : toHome < 0 && away(row);
      });
    }
  }
  const day = (date) => Date.parse(date) / MINUTE;
  const share = (percent) => Number((parseFloat(percent) / 100).toPrecision(12));
  within(values.kickoff, day(typed.from), day(typed.to) + MINUTES_A_DAY - 1);
  within(values.odds, parseFloat(typed.minOdds), parseFloat(typed.maxOdds));
  within(values.edge, share(typed.minEdge), share(typed.maxEdge));
  const passed = new Uint32Array(order.length);
  let count = 0;
  rows: for (const row of order) {
    for (const test of tests) if (!test(row)) continue rows;
    passed[count++] = row;
  }
  return passed.subarray(0, count);
}

// Ranks the distinct values and counts rows into place, which is far quicker than comparing rows.
function sortedRows(keys, direction) {
  const distinct = Float64Array.from(new Set(keys)).sort().filter((key) => !Number.isNaN(key));
  if (direction < 0) distinct.reverse();
  const rankOf = new Map([[NaN, distinct.length]]);
  distinct.forEach((key, rank) => rankOf.set(key, rank));
  const ranks = new Uint32Array(keys.length);
  const starts = new Uint32Array(distinct.length + 2);
  for (let row = 0; row < keys.length; row++) starts[(ranks[row] = rankOf.get(keys[row])) + 1]++;
  for (let rank = 1; rank < starts.length; rank++) starts[rank] += starts[rank - 1];
  const order = new Uint32Array(keys.length);
  for (let row = 0; row < keys.length; row++) order[starts[ranks[row]]++] = row;
  return order;
}

function describeBet(cell, bets, reasons, row, formats) {
  const value = (key) => bets.values[key][row];
  const text = (key) => bets.texts[key][value(key)];
  const has = (key) => !Number.isNaN(value(key));
  const facts = [
    `${text("league")}, season ${text("season")}.`,
    bets.isTimed && `Struck ${timeText(value("kickoff") - value("minutes_before"))} UTC.`,
    has("probability") && `The forecast gave this bet a ${(100 * value("probability")).toFixed(1)}% chance.`,
    has("edge") && `At ${formats.plain(value("odds"))} that is an edge of ${formats.percent(value("edge"))}.`,
    has("clv") ? `The close at ${text("closing_book") ?? "the reference"} valued it at ${formats.percent(value("clv"))}.` : "It has no closing price.",
    has("home_score") && `Final score ${value("home_score")}-${value("away_score")}.`,
    !value("staked") && "It got no stake, but counts in CLV and at level stakes.",
    has("remarks") && `In the portfolio: ${text("remarks")}.`,
  ];
  element(cell, "p", facts.filter(Boolean).join(" "));
  if (value("fixture") < reasons.firstFixture) {
    element(cell, "p", "This page has room only for later bets' reasons. For this one, use fairline explain.");
  }
  const list = element(cell, "ul");
  const strategy = reasons.texts.strategy?.indexOf(text("strategy"));
  const wanted = value("fixture");
  for (let n = 0, fixture = 0; n < reasons.rows; n++) {
    fixture += reasons.values.step[n];
    if (fixture !== wanted || reasons.values.strategy[n] !== strategy) continue;
    const [, side, name] = reasons.texts.name[reasons.values.name[n]].match(/^(?:(home|away)_)?(.*)$/);
    const label = `${side ? `${text(side)}: ` : ""}${name.replaceAll("_", " ")} `;
    const number = reasons.values.value[n];
    element(element(list, "li", label), "strong", Number.isNaN(number) ? "unknown" : Number(number.toPrecision(4)));
  }
}

async function makeExplorer(root) {
  const find = (selector) => root.querySelector(selector);
  const bets = await unpack(find("script.bets").textContent);
  const reasons = await unpack(find("script.details").textContent);
  const { values, texts } = bets;
  const [form, table] = [find("form"), find("table")];
  const formats = {
    count: numberFormat({ digits: 0 }),
    plain: numberFormat({ digits: 2 }),
    signed: numberFormat({ digits: 2, signed: true }),
    percent: numberFormat({ digits: 2, signed: true, percent: true }),
  };
  const words = (key, title) => ({ key, title, show: (row) => texts[key][values[key][row]] });
  const number = (key, title, format) => ({ key, title, isNumber: true, show: (row) => format(values[key][row]) });
  const isAlways = (key, text) => texts[key].every((other) => other === text);
  const columns = [
    { key: "home", title: "Match", show: (row) => `${texts.home[values.home[row]]} v ${texts.away[values.away[row]]}` },
    { key: "kickoff", title: "Kick-off (UTC)", show: (row) => timeText(values.kickoff[row]) },
    texts.strategy.length > 1 && words("strategy", "Strategy"),
    !isAlways("statistic", "score") && words("statistic", "Statistic"),
    words("market", "Market"),
    !isAlways("side", "back") && words("side", "Side"),
    words("selection", "Selection"),
    number("line", "Line", formats.plain),
    words("book", "Book"),
    number("odds", "Odds", formats.plain),
    number("stake", "Stake", formats.plain),
    number("edge", "Edge", formats.percent),
    number("clv", "CLV", formats.percent),
    words("outcome", "Outcome"),
    number("profit", "Profit", formats.signed),
  ].filter((column) => column && values[column.key].some((value) => !Number.isNaN(value)));
  let order = new Uint32Array(bets.rows).map((_, row) => row);
  let found = order;
  let shown = ROWS_AT_FIRST;

  function toggle(line, row) {
    const opening = line.ariaExpanded !== "true";
    line.ariaExpanded = String(opening);
    if (!opening) return line.nextSibling.remove();
    const below = table.insertRow(line.rowIndex + 1);
    below.className = "reasons";
    below.insertCell().colSpan = columns.length;
    return describeBet(below.cells[0], bets, reasons, row, formats);
  }

  function list() {
    const body = table.tBodies[0];
    body.replaceChildren();
    for (const row of found.subarray(0, shown)) {
      const line = Object.assign(body.insertRow(), { tabIndex: 0, ariaExpanded: "false" });
      for (const { key, show, isNumber } of columns) {
        const cell = element(line, "td", Number.isNaN(values[key][row]) ? "\u2013" : show(row));
        if (isNumber) cell.className = "number";
      }
      line.addEventListener("click", () => toggle(line, row));
      line.addEventListener("keydown", (event) => event.key === "Enter" && toggle(line, row));
    }
    labelCells(table);
    find("output").textContent = `Showing ${formats.count(body.rows.length)} of ${formats.count(found.length)} bets. `
      + "Choose one for its reasons.";
    find(".more").hidden = shown >= found.length;
  }

  function measure() {
    let [variance, profit, risked, unstaked, paired] = [0, 0, 0, 0, 0];
    const accounts = new Set();
    for (const row of found) {
      variance += values.variance[row] + values.odds[row] - 1;
      profit += values.profit[row];
      risked += values.stake[row] + values.liability_over_stake[row];
      unstaked += 1 - values.staked[row];
      paired += values.paired[row];
      accounts.add(values.account[row]);
    }
    // A sum of rounded profits could end a cent away from the one that the other views give.
    const [allBets, allProfit] = bets.totals[[...accounts][0]] ?? [];
    if (accounts.size === 1 && found.length === allBets) profit = allProfit;
    const roi = weeklyMean(bets, found, values.flat_profit, variance);
    const clv = weeklyMean(bets, found, values.clv);
    const estimate = ({ mean, reach, count }, least) => [
      count ? formats.percent(mean) : "\u2013",
      Number.isNaN(reach) ? "" : `${formats.percent(Math.max(least, mean - reach))} to ${formats.percent(mean + reach)}`,
    ];
    const figures = {
      count: [formats.count(found.length), unstaked ? `${formats.count(unstaked)} of them got no stake` : ""],
      clv: estimate(clv, -Infinity),
      roi: estimate(roi, -1),
      profit: [formats.signed(profit), risked ? `on ${formats.count(Math.round(risked))} risked` : ""],
    };
    for (const [key, [value, note]] of Object.entries(figures)) {
      find(`[data-figure=${key}] span`).textContent = value;
      find(`[data-figure=${key}] small`).textContent = note;
    }
    find(".caveats").textContent = [
      (roi.count < bets.fewestBets || roi.weeks.length < bets.fewestWeeks) && "These are too few bets or weeks to judge.",
      accounts.size > 1 && `This pools ${accounts.size} strategies, and a bet that several made counts for each.`,
      paired > 0 && "Two bets that together oppose one selection are one row here, as a double chance.",
      clv.count > 0 && clv.count < roi.count && `CLV is of the ${formats.count(clv.count)} bets that have a close.`,
    ].filter(Boolean).join(" ");
    drawRunningTotals(find("svg"), [
      { name: "\u2014 Profit, level stakes (units)", colour: "#0072b2", dashes: "", weeks: roi.weeks },
      { name: "- - CLV", colour: "#1c2530", dashes: "6 3", weeks: clv.weeks },
    ]);
  }

  function refresh() {
    found = filtered(bets, form, order);
    shown = ROWS_AT_FIRST;
    measure();
    list();
  }

  function visit(account) {
    if (account) {
      form.reset();
      form.elements.account.value = account;
    }
    refresh();
  }

  function exportRows() {
    const keys = ["strategy", "kickoff", "league", "season", "home", "away", "statistic", "market", "side",
      "selection", "line", "book", "odds", "stake", "edge", "clv", "outcome", "profit", "flat_profit"];
    if (texts.remarks.length) keys.push("remarks");
    const field = (key, value) => {
      if (Number.isNaN(value)) return null;
      return key === "kickoff" ? timeText(value) : texts[key]?.[value] ?? value;
    };
    const rows = Array.from(filtered(bets, form, order), (row) => keys.map((key) => field(key, values[key][row])));
    downloadCsv("bets", [keys, ...rows]);
  }

  for (const menu of form.querySelectorAll("select")) {
    const names = texts[menu.name] ?? bets.accounts;
    menu.add(new Option(menu.name === "account" && bets.portfolio !== null ? "All, each alone" : "All", ""));
    names.forEach((name, code) => menu.add(new Option(name, code)));
  }
  for (const team of [...new Set([...texts.home, ...texts.away])].sort(collator.compare)) {
    find("datalist").append(new Option(team));
  }
  for (const { title, isNumber } of columns) {
    const head = Object.assign(element(table.tHead.rows[0], "th"), { scope: "col", className: isNumber ? "number" : "" });
    element(head, "button", title).type = "button";
  }
  onSort(table, (column, direction) => {
    order = sortedRows(values[columns[column].key], direction);
    found = filtered(bets, form, order);
    list();
  });
  form.addEventListener("input", refresh);
  form.addEventListener("submit", (event) => event.preventDefault());
  // A form is cleared after its reset event, and may be refilled after Back without any event.
  form.addEventListener("reset", () => setTimeout(refresh));
  window.addEventListener("pageshow", () => setTimeout(refresh));
  window.addEventListener("resize", measure);
  find(".export").addEventListener("click", exportRows);
  find(".more").addEventListener("click", () => {
    shown += ROWS_MORE;
    list();
  });
  const section = root.closest("section");
  section.addEventListener("visit", () => visit(section.dataset.detail));
  visit(section.dataset.detail);
}

// It waits for page.js, whose helpers it shares.
document.addEventListener("DOMContentLoaded", () => makeExplorer(document.querySelector(".explorer")));
