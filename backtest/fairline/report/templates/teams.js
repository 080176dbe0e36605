"use strict";

// A page has a copy for each ranking, so nothing is declared outside this function.
((panel) => {
  const LINE = 16;
  const LETTER = 7.5;
  const find = (selector) => panel.querySelector(selector);
  const { teams, chances, dates, history, venue, palette, picked_at_first: pickedAtFirst } =
    JSON.parse(find("script").textContent);
  // A team keeps its colour for as long as it is picked.
  const picked = new Map();
  const inRankOrder = () => [...picked.keys()].sort((a, b) => a - b);
  const percent = (chance) => `${(100 * chance).toFixed(0)}%`;
  const fairOdds = (chance) => (chance > 0 ? (1 / chance).toFixed(2) : "\u2013");

  function add(parent, tag, text = "", attributes = {}) {
    const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
    element.textContent = text;
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
    return element;
  }

  function pick(team, wanted) {
    if (!wanted) picked.delete(team);
    else if (!picked.has(team)) {
      const free = palette.find((colour) => ![...picked.values()].includes(colour));
      picked.set(team, free ?? palette[picked.size % palette.length]);
    }
  }

  function drawPrice() {
    const [first, second] = [".first", ".second"].map((side) => find(side).selectedIndex);
    const chance = chances[first][second];
    let text = `${teams[first]} to beat ${teams[second]} ${venue}: `;
    text += chance === null ? "no forecast." : `${(100 * chance).toFixed(1)}%, fair odds ${fairOdds(chance)}.`;
    find(".price").textContent = first === second ? "Pick two different teams." : text;
  }

  function drawChances() {
    const table = find(".chances table");
    table.replaceChildren();
    if (picked.size < 2) return void add(table, "caption", "Pick\u00a0two\u00a0teams\u00a0or\u00a0more.");
    const heads = table.createTHead().insertRow();
    ["", ...inRankOrder().map((team) => teams[team])].forEach((name) => add(heads, "th", name, { scope: "col" }));
    const body = table.createTBody();
    for (const team of inRankOrder()) {
      const row = body.insertRow();
      add(row, "th", teams[team], { scope: "row" });
      for (const chance of inRankOrder().map((opponent) => chances[team][opponent])) {
        const cell = add(row, "td", chance === null ? "" : percent(chance));
        if (chance === null) continue;
        add(cell, "small", fairOdds(chance));
        cell.style.background = `rgb(${chance > 0.5 ? "0 114 178" : "213 94 0"} / ${Math.abs(chance - 0.5)})`;
      }
    }
  }

  function roundTicks(low, high) {
    const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
    const step = unit * [1, 2, 5, 10].find((times) => (high - low) / (unit * times) <= 7);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
  }

  // Each name goes as near to its line's end as the names above and below allow.
  function spreadOut(heights, bottom) {
    const places = [...heights];
    places.forEach((place, at) => { places[at] = Math.max(place, (places[at - 1] ?? -Infinity) + LINE); });
    for (let at = places.length - 1; at >= 0; at -= 1) {
      places[at] = Math.min(places[at], (places[at + 1] ?? bottom + LINE) - LINE);
    }
    return places;
  }

  function drawHistory() {
    const svg = find(".history");
    if (!svg) return;
    svg.replaceChildren();
    const latest = (team) => history[team].findLast((rating) => rating !== null);
    const shown = inRankOrder().filter((team) => latest(team) !== undefined).sort((a, b) => latest(b) - latest(a));
    const width = panel.clientWidth || 800;
    const [top, left, bottom] = [10, 46, Math.max(300, 10 + LINE * shown.length)];
    svg.setAttribute("viewBox", `0 0 ${width} ${shown.length ? bottom + 28 : 28}`);
    if (!shown.length) return void add(svg, "text", "Pick a team.", { y: 18 });

    const letters = Math.min(Math.floor(width / 3.5 / LETTER), Math.max(...shown.map((team) => teams[team].length)));
    const right = width - 28 - LETTER * letters;
    const ratings = shown.flatMap((team) => history[team]).filter((rating) => rating !== null);
    const margin = (Math.max(...ratings) - Math.min(...ratings)) / 20 || 1;
    const [low, high] = [Math.min(...ratings) - margin, Math.max(...ratings) + margin];
    const x = (at) => left + ((right - left) * at) / Math.max(dates.length - 1, 1);
    const y = (rating) => bottom - ((bottom - top) * (rating - low)) / (high - low);

    for (const tick of roundTicks(low, high)) {
      add(svg, "path", "", { d: `M${left} ${y(tick)}H${right}`, stroke: "#e9ecf0" });
      add(svg, "text", Number(tick.toPrecision(6)), { x: left - 6, y: y(tick) + 4, "text-anchor": "end", fill: "#56606c" });
    }
    const stride = Math.ceil((dates.length * 100) / (right - left));
    for (let at = dates.length - 1; at >= 0; at -= stride) {
      add(svg, "text", dates[at], { x: x(at), y: bottom + 22, "text-anchor": "middle", fill: "#56606c" });
    }
    const places = spreadOut(shown.map((team) => y(latest(team))), bottom);
    shown.forEach((team, place) => {
      const [own, colour, name] = [history[team], picked.get(team), teams[team]];
      // A gap in the history stays a gap.
      const d = own.map((rating, at) => (
        rating === null ? "" : `${(own[at - 1] ?? null) === null ? "M" : "L"}${x(at)} ${y(rating)}h0`
      )).join("");
      add(add(svg, "path", "", { d, stroke: colour, fill: "none", "stroke-width": 2, "stroke-linecap": "round" }), "title", name);
      add(svg, "path", "", { d: `M${right + 2} ${y(latest(team))}L${right + 12} ${places[place]}`, stroke: colour });
      const half = (letters - 1) >> 1;
      const label = name.length > letters ? `${name.slice(0, half)}\u2026${name.slice(-half)}` : name;
      add(svg, "text", label, { class: "name", x: right + 15, y: places[place] + 4, fill: colour });
    });
  }

  function draw() {
    panel.querySelectorAll(".team-list input").forEach((box, team) => {
      box.checked = picked.has(team);
      box.style.accentColor = picked.get(team) ?? "";
    });
    drawPrice();
    drawHistory();
    drawChances();
  }

  teams.forEach((name, team) => {
    const label = add(find(".team-list"), "label");
    const box = add(label, "input", "", { type: "checkbox" });
    label.append(" ", name);
    box.addEventListener("change", () => { pick(team, box.checked); draw(); });
    [".first", ".second"].forEach((side) => add(find(side), "option", name));
    pick(team, team < pickedAtFirst);
  });
  find(".second").selectedIndex = Math.min(1, teams.length - 1);
  panel.querySelectorAll("select").forEach((side) => side.addEventListener("change", drawPrice));
  for (const [button, wanted] of [[".all", true], [".none", false]]) {
    find(button).addEventListener("click", () => { teams.forEach((_, team) => pick(team, wanted)); draw(); });
  }
  window.addEventListener("resize", drawHistory);
  // Going back restores the boxes and menus only after this script has run.
  window.addEventListener("pageshow", () => setTimeout(draw));
  draw();
})(document.currentScript.parentElement);
