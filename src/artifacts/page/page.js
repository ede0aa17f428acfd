// The documentation page's graph, column tracing and search. Text reaches the document only by way
// of `append` and `textContent`.
"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const root = document.documentElement;
const canvas = byId("canvas");
const drawing = byId("drawing");
const nodes = JSON.parse(byId("lineage").textContent);
const boxes = all(".node");
const captions = boxes.map((box) => box.querySelector(".caption").textContent);
const edges = new Map(all(".edge").map((edge) => [`${edge.dataset.from}>${edge.dataset.to}`, edge]));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Lineage. A place is a node's number, or `node-column`, as text.

const nodeOf = (place) => parseInt(place, 10);
const columnOf = (place) => nodes[nodeOf(place)].columns[place.split("-")[1]];
const sources = new Map();
const uses = new Map();
const rowsDecided = new Map();

function link(map, from, place, how) {
  if (!map.has(from)) map.set(from, []);
  map.get(from).push({ place, how });
}

function connect(from, to, how) {
  link(sources, to, from, how);
  link(uses, from, to, how);
}

nodes.forEach((node, at) => {
  for (const input of node.inputs) connect(`${input}`, `${at}`);
  node.sources.forEach((list, column) => {
    for (const [from, fromColumn, how] of list) connect(`${from}-${fromColumn}`, `${at}-${column}`, how);
  });
  for (const [from, column, how] of node.influences) link(rowsDecided, `${from}-${column}`, `${at}`, how);
});

/** Every place that `map` leads to from `start`, the nearest first, with the steps taken. */
function follow(start, map) {
  const found = new Map([[start]]);
  const steps = [];
  for (const from of found.keys()) {
    for (const { place, how } of map.get(from) ?? []) {
      steps.push([nodeOf(from), nodeOf(place)]);
      if (!found.has(place)) found.set(place, how);
    }
  }
  found.delete(start);
  return { found, steps };
}

// Zooming and panning

const natural = drawing.viewBox.baseVal;
let scale = 1;

function zoom(wanted) {
  const middle = [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2];
  const before = scale;
  scale = Math.min(2, Math.max(Math.min(fittingScale(), 0.5), wanted));
  drawing.setAttribute("width", Math.floor(natural.width * scale));
  drawing.setAttribute("height", Math.floor(natural.height * scale));
  canvas.scrollTo(
    (middle[0] * scale) / before - canvas.clientWidth / 2,
    (middle[1] * scale) / before - canvas.clientHeight / 2,
  );
}

function fittingScale() {
  return Math.min(1, (canvas.offsetWidth - 4) / natural.width, (canvas.offsetHeight - 4) / natural.height);
}

/** Scrolls the graph, and not the page, until the node shows. */
function reveal(at) {
  const box = boxes[at].getBoundingClientRect();
  const view = canvas.getBoundingClientRect();
  if (box.left >= view.left && box.right <= view.right && box.top >= view.top && box.bottom <= view.bottom) return;
  canvas.scrollBy(box.x + box.width / 2 - view.x - view.width / 2, box.y + box.height / 2 - view.y - view.height / 2);
}

byId("zoom-in").onclick = () => zoom(scale * 1.25);
byId("zoom-out").onclick = () => zoom(scale / 1.25);
byId("zoom-fit").onclick = () => zoom(fittingScale());
canvas.addEventListener("pointermove", (event) => {
  if (event.pointerType === "mouse" && event.buttons === 1) canvas.scrollBy(-event.movementX, -event.movementY);
});
canvas.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoom(scale * Math.exp(-event.deltaY / 300));
}, { passive: false });

// Choosing a node or a column

const linkWords = {
  identity: "copied",
  transformation: "computed",
  aggregation: "aggregated",
  conditional: "as a condition",
  window: "in a window",
  group_by: "grouping",
  raw_sql: "raw SQL",
  native: "native function",
};

function clearLights() {
  for (const lit of all(".lit")) lit.classList.remove("lit", "traced", "source", "use", "chosen");
  for (const trace of all(".trace")) trace.remove();
  boxes.forEach((box, at) => (box.querySelector(".caption").textContent = captions[at]));
  drawing.classList.remove("focused");
}

/** A lit node names its lit columns in place of its caption. */
function light(places, style) {
  const names = new Map();
  for (const place of places) {
    const at = nodeOf(place);
    boxes[at].classList.add("lit", style);
    if (!place.includes("-")) continue;
    byId(`column-${place}`).classList.add("lit", style);
    names.set(at, [...(names.get(at) ?? []), columnOf(place)]);
  }
  for (const [at, [first, ...more]] of names) {
    boxes[at].classList.add("traced");
    const shown = [...first].length > 17 ? `${[...first].slice(0, 16).join("")}…` : first;
    boxes[at].querySelector(".caption").textContent = more.length ? `${shown} +${more.length}` : shown;
  }
}

function traceList(title, found, style) {
  const items = [...found].map(([place, how]) => {
    const name = nodes[nodeOf(place)].name;
    const target = place.includes("-")
      ? element("a", { href: `#column-${place}` }, `${name}.${columnOf(place)}`)
      : element("a", { href: `#node-${place}` }, name);
    return element("li", {}, target, element("small", {}, linkWords[how] ?? how));
  });
  return items.length ? [element("h4", { className: style }, title), element("ul", {}, ...items)] : [];
}

function showTrace(place, upstream, downstream) {
  const decided = [place, ...downstream.keys()].flatMap((from) => rowsDecided.get(from) ?? []);
  const lists = [
    ...traceList("Comes from", upstream, "source"),
    ...traceList("Used by", downstream, "use"),
    ...traceList("Decides the rows of", new Map(decided.map((use) => [use.place, use.how])), ""),
  ];
  const content = lists.length ? lists : [element("h4", {}, "No other column leads to it or from it")];
  byId(`column-${place}`).parentElement.append(element("div", { className: "trace" }, ...content));
}

function showCard(card) {
  for (const shown of all("#panel > .shown")) shown.classList.remove("shown");
  card.classList.add("shown");
}

/** Of all the nodes, only this one takes the Tab key. */
function makeCurrent(at) {
  boxes.forEach((box, other) => (box.tabIndex = other === at ? 0 : -1));
  reveal(at);
}

function choose(place) {
  const at = nodeOf(place);
  const up = follow(place, sources);
  const down = follow(place, uses);
  clearLights();
  drawing.classList.add("focused");
  light(up.found.keys(), "source");
  light(down.found.keys(), "use");
  light([place], "chosen");
  for (const [to, from] of up.steps) edges.get(`${from}>${to}`)?.classList.add("lit", "source");
  for (const [from, to] of down.steps) edges.get(`${from}>${to}`)?.classList.add("lit", "use");
  if (place.includes("-")) showTrace(place, up.found, down.found);
  showCard(byId(`node-${at}`));
  makeCurrent(at);
  const name = nodes[at].name + (place.includes("-") ? `.${columnOf(place)}` : "");
  byId("status").textContent = `${name}: ${up.found.size} upstream, ${down.found.size} downstream`;
}

function clear() {
  const hadFocus = byId("panel").contains(document.activeElement);
  clearLights();
  showCard(byId("welcome"));
  if (hadFocus) boxes.find((box) => box.tabIndex === 0)?.focus();
}

/** Does what an address like `#column-3-1` asks, and says whether it was about the graph. */
function go(hash) {
  const [, place] = hash.match(/^#(?:node|column)-(\d+(?:-\d+)?)$/) ?? [];
  const target = place && byId(hash.slice(1));
  if (!target) return false;
  choose(place);
  target.focus({ preventScroll: true });
  const isBeside = byId("panel").offsetTop < byId("panel").previousElementSibling.offsetTop + 10;
  if (isBeside) byId("panel").scrollTop = place.includes("-") ? byId("panel").scrollTop : 0;
  (isBeside ? canvas : target).scrollIntoView({ block: "nearest" });
  if (place.includes("-")) target.parentElement.scrollIntoView({ block: "nearest" });
  return true;
}

function navigate(hash) {
  if (!go(hash)) return false;
  if (location.hash !== hash) history.pushState(null, "", hash);
  return true;
}

function forget() {
  clear();
  history.replaceState(null, "", location.href.split("#")[0]);
}

byId("clear").onclick = forget;
document.addEventListener("click", (event) => {
  const hash = event.target.closest("a")?.getAttribute("href");
  if (hash && navigate(hash)) event.preventDefault();
});
addEventListener("hashchange", () => go(location.hash) || location.hash || clear());

// The keyboard

/** The nearest node in a direction. Sideways, one that shares an edge wins. */
function neighbour(at, key) {
  const [dx, dy] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key] ?? [0, 0];
  const origin = (box) => box.firstElementChild.transform.baseVal[0].matrix;
  const here = origin(boxes[at]);
  const candidates = boxes.flatMap((box, other) => {
    const [x, y] = [origin(box).e - here.e, origin(box).f - here.f];
    const isThatWay = dx ? x * dx > 0 : x === 0 && y * dy > 0;
    const isLinked = edges.has(`${at}>${other}`) || edges.has(`${other}>${at}`);
    return isThatWay ? [{ other, distance: Math.hypot(x, y) + (isLinked ? 0 : 1e6) }] : [];
  });
  return candidates.sort((a, b) => a.distance - b.distance)[0]?.other;
}

drawing.addEventListener("keydown", (event) => {
  const next = neighbour(Number(event.target.dataset.node), event.key);
  if (event.key.startsWith("Arrow")) event.preventDefault();
  if (next === undefined) return;
  makeCurrent(next);
  boxes[next].focus({ preventScroll: true });
});

document.addEventListener("keydown", (event) => {
  if (event.target === search) return;
  if (event.key === "Escape") forget();
  if (event.key !== "/") return;
  event.preventDefault();
  search.select();
  search.focus();
});

// Search

const search = byId("search");
const results = byId("results");
const entry = (label, kind, id, text) => ({ label, kind, id, name: label.toLowerCase(), text: text.toLowerCase() });
const index = [
  ...nodes.map((node, at) => {
    const texts = all(`#node-${at} > :is(.prose, pre)`).map((part) => part.textContent);
    return entry(node.name, node.kind, `node-${at}`, texts.join(" "));
  }),
  ...all("#contracts .card").map((card) => entry(card.querySelector("h3").textContent, "contract", card.id, card.textContent)),
  ...nodes.flatMap((node, at) => node.columns.map((name, column) => {
    const id = `column-${at}-${column}`;
    return entry(`${node.name}.${name}`, "column", id, byId(id).nextElementSibling?.textContent ?? "");
  })),
];
let matches = [];
let active = 0;

/** Lower is better: the whole name, its last part, a piece of it, and then any other text. */
function rank({ name, text }, words) {
  const query = words.join(" ");
  if (name === query) return 0;
  if (name.endsWith(`.${query}`)) return 1;
  if (words.every((word) => name.includes(word))) return 2;
  return words.every((word) => name.includes(word) || text.includes(word)) ? 3 : Infinity;
}

function activate(at) {
  active = at;
  [...results.children].forEach((item, other) => item.setAttribute("aria-selected", other === at));
  search.setAttribute("aria-activedescendant", `result-${at}`);
  results.children[at]?.scrollIntoView({ block: "nearest" });
}

function showResults(isOpen) {
  results.hidden = !isOpen;
  search.setAttribute("aria-expanded", isOpen);
}

function pick(match) {
  if (!match) return;
  showResults(false);
  if (navigate(`#${match.id}`)) return;
  location.hash = match.id;
  byId(match.id).focus();
}

function find() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  matches = index
    .map((item) => ({ ...item, rank: rank(item, words) }))
    .filter((item) => item.rank < Infinity)
    .sort((a, b) => a.rank - b.rank)
    .slice(0, 50);
  const items = matches.map((match, at) => {
    const note = match.rank === 3 ? `${match.kind}, in its text` : match.kind;
    return element("li", { id: `result-${at}`, role: "option", onclick: () => pick(match) }, match.label, element("small", {}, note));
  });
  results.replaceChildren(...(items.length ? items : [element("li", { role: "option" }, "Nothing matches")]));
  showResults(words.length > 0);
  activate(0);
}

search.oninput = search.onfocus = find;
search.onblur = () => showResults(false);
results.onmousedown = (event) => event.preventDefault();
search.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && matches.length) {
    event.preventDefault();
    activate((active + step + matches.length) % matches.length);
  }
  if (event.key === "Enter" && !results.hidden) {
    event.preventDefault();
    pick(matches[active]);
  }
  if (event.key === "Escape") showResults(false);
};

byId("theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
};

// A large graph starts at a size that can be read, at its first node.
root.classList.add("js");
if (nodes.length) {
  zoom(Math.max(fittingScale(), 0.7));
  canvas.scrollTo(0, 0);
  makeCurrent(0);
  go(location.hash);
}
