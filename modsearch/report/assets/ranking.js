// The sortable ranking, and the table of closest arms that stands in for an empty one.

const ROWS_AT_A_TIME = 100;
const rowModules = (row) => row.modules.map((number) => shared[number]).join(", ");

function rankingColumns() {
  const { metrics, columns, rows } = data.table;
  const figures = metrics.slice(0, columns).map(({ heading, higher }, k) => (
    { heading, higher, key: (row) => row.values[k], text: (row) => row.texts[k] }
  ));
  const counted = (name) => ({ heading: name, key: (row) => row[name], text: (row) => String(row[name]) });
  const rank = { ...counted("rank"), text: (row) => String(row.rank ?? row.name) };
  const layout = { heading: "layout", key: (row) => shared[row.layout], text: (row) => shared[row.layout], isText: true };
  const mounting = { heading: "base", key: (row) => shared[row.mounting], text: (row) => shared[row.mounting], isText: true };
  const hasLayouts = data.table.distinct || rows.some((row) => row.layout !== rows[0].layout);
  return [
    rank, ...figures, ...(rows[0].base ? [counted("base")] : []), ...(data.cell.placesBase ? [mounting] : []),
    ...(rows.some((row) => row.variants) ? [{ ...counted("variants"), higher: true, text: (row) => String(row.variants ?? "-") }] : []),
    ...(hasLayouts ? [layout] : []), { heading: "modules", key: rowModules, isText: true },
  ];
}

// Scrolls the table, and not the page, until a line is clear of the heading and of the compared arms, which stay put.
function reveal(table, line) {
  if (line.parentElement !== table.tBodies[0]) return;
  const box = table.parentElement, { top, bottom } = line.getBoundingClientRect(), start = box.getBoundingClientRect().top;
  const first = start + table.tHead.offsetHeight;
  const last = start + box.clientHeight - (table.tFoot.className === "pinned" ? table.tFoot.offsetHeight : 0);
  if (top < first) box.scrollTop -= Math.ceil(first - top);
  else if (bottom > last) box.scrollTop += Math.ceil(Math.min(bottom - last, top - first));
}

// What is unknown or unlimited goes last either way, and the rank breaks ties.
function sortedRows(column, descending) {
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = column.isText ? collator.compare : (a, b) => a - b;
  return data.table.rows
    .map((row) => ({ row, key: column.key(row) }))
    .sort((a, b) => (a.key === null) - (b.key === null) || (descending ? -1 : 1) * compare(a.key, b.key))
    .map(({ row }) => row);
}

// Returns the function that marks the chosen row. Modules are marked against the first arm, or the `other` it is given.
function startRanking(choose) {
  const table = byId("ranking"), columns = rankingColumns(), { others } = data.table;
  const viewed = new Set(data.arms.map((arm) => arm.place)), lines = new Map();
  let rows = data.table.rows, shown = ROWS_AT_A_TIME, chosen = null, reference = rows[0];

  function mark(row, other = reference) {
    const place = rows.indexOf((chosen = row));
    if (place >= shown || other !== reference) {
      shown = Math.max(shown, place + 10);
      reference = other;
      fill();
    }
    lines.forEach((line, each) => line.setAttribute("aria-current", each === row));
    reveal(table, lines.get(row));
  }

  function lineOf(row) {
    const words = row.reason ? [element("span", { class: "worse" }, "Not feasible. "), row.reason] : null;
    const modules = element("div", {}, ...(words ?? (areAkin(row, reference) ? markedModules(row, reference) : [rowModules(row)])));
    const cells = columns.map(({ text }) => (text ? numberCell(text(row)) : element("td", { class: "ids" }, modules)));
    const line = choosableRow(() => choose(row), ...cells);
    line.classList.toggle("viewless", !viewed.has(row.place));
    line.classList.toggle("failed", Boolean(row.reason));
    line.setAttribute("aria-current", row === chosen);
    line.addEventListener("focus", () => line.matches(":focus-visible") && reveal(table, line));
    lines.set(row, line);
    return line;
  }

  function fill() {
    lines.clear();
    table.tBodies[0].replaceChildren(...rows.slice(0, shown).map(lineOf));
    table.tFoot.replaceChildren(...others.map(lineOf));
    table.tFoot.className = others.length > 2 ? "" : "pinned";
    const count = (number) => number.toLocaleString("en");
    byId("row-count").textContent = [
      shown < rows.length ? `${count(shown)} of ${count(rows.length)} rows.` : `${count(rows.length)} listed.`,
      data.abridged ? `The page holds a selection of the ${count(data.abridged)} arms.` : "",
      rows.length > 1 ? `Marked modules differ from ${reference.name} in that place.` : "",
      rows.some((row) => !viewed.has(row.place)) ? "Grey rows have no 3D view." : "",
    ].join(" ");
    byId("more-rows").hidden = shown >= rows.length;
  }

  const headings = columns.map((column) => {
    const heading = element("th", { class: column.text ? "number" : "" }, element("button", {}, column.heading));
    heading.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : Boolean(column.higher);
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows = sortedRows(column, descending);
      table.parentElement.scrollTop = 0;
      fill();
    });
    return heading;
  });
  headings[0].setAttribute("aria-sort", "ascending");
  table.tHead.append(element("tr", {}, ...headings));
  byId("more-rows").addEventListener("click", () => {
    shown *= 3;
    fill();
  });
  fill();
  return mark;
}

function startClosest(choose) {
  const { others } = data.table;
  const lines = others.map((row) => choosableRow(
    () => choose(row),
    element("td", {}, `${row.name}: `, element("span", { class: "ids" }, rowModules(row))),
    element("td", {}, row.reason ?? "It is feasible, but the search has not listed it."),
  ));
  byId("closest").tBodies[0].append(...lines);
  return (row) => lines.forEach((line, k) => line.setAttribute("aria-current", others[k] === row));
}
