// Adds navigation, search, sorting, downloads and the score slider to a page that actreport has
// drawn in full. Users' text is only ever read from the page and written back as text.
"use strict";

const FEWEST_ROWS_TO_SEARCH = 8;
const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const canUnpack = "DecompressionStream" in window;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(label, onclick) {
  return element("button", { type: "button", onclick }, label);
}

// The markup that actreport deflated into a script element.
async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed.textContent), (byte) => byte.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return element("template", { innerHTML: await new Response(stream).text() }).content;
}

function download(name, extension, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const safeName = name.replace(/[^\w-]+/g, "_").slice(0, 100);
  element("a", { href, download: `${safeName}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function valueOf(cell) {
  return cell.dataset.value ?? cell.textContent.trim();
}

// An apostrophe keeps a spreadsheet from running text as a formula.
function asField(cell) {
  const value = valueOf(cell);
  if (cell.matches("td.n")) return value;
  const text = /^[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// Orders numbers, and probabilities such as 1e-500 that are too small to be one. NA has no key.
function numberKey(text) {
  const [digits, exponent] = text.split("e");
  const value = Number(text);
  return [value, value === 0 && exponent ? Math.log10(digits) + Number(exponent) : -Infinity];
}

const collator = new Intl.Collator("en", { numeric: true });

function compareCells(isNumber, sign) {
  if (!isNumber) return (a, b) => sign * collator.compare(a.key, b.key);
  return ({ key: [a, tinyA] }, { key: [b, tinyB] }) =>
    Number.isNaN(a) - Number.isNaN(b) || sign * (a - b || tinyA - tinyB || 0);
}

// Only the rows on show are in the document, so that 20,000 stay quick.
class Table {
  constructor(frame, fileName, firstRows) {
    this.fileName = fileName;
    this.headings = [...frame.querySelectorAll("th")];
    this.body = frame.querySelector("tbody");
    this.rows = [...this.body.rows];
    this.texts = new Map();
    this.firstRows = this.limit = firstRows;

    this.search = element("input", { type: "search", placeholder: "Search" });
    this.search.ariaLabel = `Search ${frame.dataset.file}`;
    this.search.oninput = () => this.show(this.firstRows);
    this.count = element("span", { className: "count", role: "status" });
    this.more = button("Show more", () => this.show(this.limit + Math.max(MORE_ROWS, this.limit)));
    const save = button("Download TSV", () => this.save());
    frame.prepend(element("div", { className: "controls" }, this.search, element("span")));
    frame.append(element("div", { className: "controls" }, this.count, this.more, save));
    this.headings.forEach((heading, column) => {
      if (!heading.matches(".picture"))
        heading.replaceChildren(button(heading.textContent, () => this.sort(column)));
    });
    this.show(firstRows);
  }

  add(rows) {
    this.rows = this.rows.concat(rows);
    this.show(this.limit);
  }

  textOf(row) {
    if (!this.texts.has(row)) {
      const cells = [...row.cells].filter((_, column) => this.headings[column].matches(".text"));
      this.texts.set(row, cells.map(valueOf).join("\t").toLowerCase());
    }
    return this.texts.get(row);
  }

  matches() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    return this.rows.filter((row) => words.every((word) => this.textOf(row).includes(word)));
  }

  show(limit) {
    const matches = this.matches();
    const shown = matches.slice(0, (this.limit = limit));
    const of = matches.length.toLocaleString("en");
    this.body.replaceChildren(...shown);
    this.search.parentNode.hidden = this.rows.length < FEWEST_ROWS_TO_SEARCH;
    this.more.hidden = shown.length === matches.length;
    this.count.textContent = !matches.length ? "Nothing matches"
      : this.more.hidden ? `${of} ${matches.length === 1 ? "row" : "rows"}`
      : `${shown.length.toLocaleString("en")} of ${of} rows`;
  }

  sort(column) {
    const heading = this.headings[column];
    const isNumber = heading.matches(".n");
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of this.headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    this.rows = this.rows
      .map((row) => ({ row, key: (isNumber ? numberKey : String)(valueOf(row.cells[column])) }))
      .sort(compareCells(isNumber, sign))
      .map(({ row }) => row);
    this.show(this.limit);
  }

  // Every row that matches the search, shown or not.
  save() {
    const line = (cells) =>
      [...cells].filter((_, column) => !this.headings[column].matches(".picture"))
        .map(asField).join("\t") + "\n";
    const lines = [this.headings, ...this.matches().map((row) => row.cells)].map(line);
    download(this.fileName, "tsv", "text/tab-separated-values", lines.join(""));
  }
}

// The slider steps through the edges' own scores, so that each step hides one.
function scoreSlider(edges) {
  const scoreOf = (edge) => Number(edge.dataset.score);
  const scores = [...new Set(edges.map(scoreOf))].sort((a, b) => a - b);
  const slider = element("input", { type: "range", min: 0, max: scores.length - 1, value: 0 });
  const shown = element("output");
  slider.oninput = () => {
    const least = scores[slider.value];
    shown.value = slider.ariaValueText = String(Number(least.toPrecision(3)));
    for (const edge of edges) edge.setAttribute("display", scoreOf(edge) < least ? "none" : "inline");
  };
  slider.oninput();
  return element("label", {}, "Least score", slider, shown);
}

function saveFigure(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  for (const link of svg.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  download(figure.dataset.file, "svg", "image/svg+xml", new XMLSerializer().serializeToString(svg));
}

// The size limit can end the pages before the links to them.
function dropDeadLinks(root) {
  for (const link of root.querySelectorAll("a[href^='#regulator-']")) {
    const id = link.getAttribute("href").slice(1);
    if (!document.getElementById(id) && !document.getElementById(`packed-${id}`))
      link.replaceWith(...(link.rel ? [] : link.childNodes));
  }
  return root;
}

const tables = new Map();

function addControls(view) {
  if (view.dataset.ready) return;
  view.dataset.ready = "true";
  dropDeadLinks(view);
  const prefix = view.matches("article") ? `${view.querySelector("h2").textContent}-` : "";
  for (const frame of view.querySelectorAll(".table")) {
    const isMain = frame.closest("#regulators");
    const rows = isMain ? Math.max(FIRST_ROWS, frame.querySelector("tbody").rows.length) : FIRST_ROWS;
    tables.set(frame, new Table(frame, prefix + frame.dataset.file, rows));
  }
  for (const figure of view.querySelectorAll("figure")) {
    const edges = [...figure.querySelectorAll("[data-score]")];
    const controls = element("div", { className: "controls" });
    if (edges.length) controls.append(scoreSlider(edges));
    controls.append(button("Save SVG", () => saveFigure(figure)));
    figure.append(controls);
  }
}

async function findPage(id) {
  const packed = canUnpack && document.getElementById(`packed-${id}`);
  if (packed) packed.replaceWith(await unpack(packed));
  const page = document.getElementById(id);
  if (page) return page;
  const notice = "This file has no page for that regulator. ";
  const reason = element("a", { href: "#omissions" }, "See what it leaves out.");
  const missing = element("article", { id }, element("h2", { tabIndex: -1 }, "No page"),
    element("p", {}, notice, reason));
  document.querySelector("main").append(missing);
  return missing;
}

// Where the reader left the overview, so that Back returns there.
let overviewPlace = { id: null, y: 0 };

async function route(title) {
  const id = location.hash.slice(1);
  const overview = document.getElementById("overview");
  const page = id.startsWith("regulator-") ? await findPage(id) : null;
  if (id !== location.hash.slice(1)) return;
  document.querySelector("article.current")?.classList.remove("current");
  const wasHidden = overview.hidden;
  overview.hidden = Boolean(page);
  if (page) {
    addControls(page);
    page.classList.add("current");
    page.querySelector("h2").focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (wasHidden && id === overviewPlace.id) {
    scrollTo(0, overviewPlace.y);
  } else if (wasHidden) {
    (document.getElementById(id) ?? overview).scrollIntoView();
  }
  document.title = page ? `${page.querySelector("h2").textContent} \u2013 ${title}` : title;
}

async function start() {
  const title = document.title;
  addControls(document.getElementById("overview"));
  addEventListener("hashchange", ({ oldURL }) => {
    if (!document.getElementById("overview").hidden)
      overviewPlace = { id: new URL(oldURL).hash.slice(1), y: scrollY };
    route(title);
  });
  await route(title);
  const packs = canUnpack ? [...document.querySelectorAll("[id^=packed-rows-]")] : [];
  const unpacked = await Promise.all(packs.map(unpack));
  const rows = unpacked.flatMap((pack) => [...dropDeadLinks(pack).children]);
  tables.get(document.querySelector("#regulators .table")).add(rows);
  document.documentElement.classList.add("ready");
}

document.documentElement.classList.add("scripted");
addEventListener("DOMContentLoaded", start);
