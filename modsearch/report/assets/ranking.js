// The sortable ranking, and the table of closest arms that stands in for an empty one.

const ROWS_AT_A_TIME = 100;
const rowModules = (row) => row.modules.map((number) => data.table.ids[number]).join(", ");
const armModules = (arm) => arm.modules.map((number) => data.modules[number].id).join(", ");

// Arms of one ranking are much alike, so the modules that the first lacks stand out.
function modulesCell({ modules }) {
  const ids = modules.map((number) => (
    element("span", { class: data.table.rows[0].modules.includes(number) ? "" : "differs" }, data.table.ids[number])
  ));
  return element("td", { class: "ids" }, ...ids.flatMap((id) => [", ", id]).slice(1));
}

function rankingColumns() {
  const { metrics, columns, rows } = data.table;
  const figures = metrics.slice(0, columns).map(({ heading, higher }, k) => (
    { heading, higher, key: (row) => row.values[k], text: (row) => row.texts[k] }
  ));
  const counted = (name) => ({ heading: name, key: (row) => row[name], text: (row) => String(row[name]) });
  const modules = { heading: "modules", key: rowModules, isText: true };
  const layout = { ...counted("layout"), isName: true };
  const others = [...(rows[0].base ? [counted("base")] : []), ...(rows[0].layout ? [layout] : [])];
  return [counted("rank"), ...figures, ...others, modules];
}

// What is unknown or unlimited goes last either way, and the rank breaks ties.
function sortedRows(column, descending) {
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = column.isText || column.isName ? collator.compare : (a, b) => a - b;
  return data.table.rows
    .map((row) => ({ row, key: column.key(row) }))
    .sort((a, b) => (a.key === null) - (b.key === null) || (descending ? -1 : 1) * compare(a.key, b.key))
    .map(({ row }) => row);
}

// Returns the function that marks the chosen row.
function startRanking(choose) {
  const table = byId("ranking"), columns = rankingColumns();
  const viewed = new Set(data.arms.map((arm) => arm.place));
  let rows = data.table.rows, shown = ROWS_AT_A_TIME, chosen = null;

  function mark(row) {
    chosen = row;
    Array.from(table.tBodies[0].rows).forEach((line, k) => line.setAttribute("aria-current", rows[k] === row));
  }

  function fill() {
    table.tBodies[0].replaceChildren(...rows.slice(0, shown).map((row) => {
      const cells = columns.map((column) => (column.isText ? modulesCell(row) : numberCell(column.text(row))));
      const line = choosableRow(() => choose(row), ...cells);
      line.classList.toggle("viewless", !viewed.has(row.place));
      return line;
    }));
    const count = (number) => number.toLocaleString("en");
    byId("row-count").textContent = [
      shown < rows.length ? `${count(shown)} of ${count(rows.length)} rows.` : `${count(rows.length)} listed.`,
      data.abridged ? `The page holds a selection of the ${count(data.abridged)} arms.` : "",
      viewed.size < rows.length ? "Grey rows have no 3D view." : "",
    ].join(" ");
    byId("more-rows").hidden = shown >= rows.length;
    mark(chosen);
  }

  const headings = columns.map((column) => {
    const heading = element("th", { class: column.isText ? "" : "number" }, element("button", {}, column.heading));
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
  const lines = data.arms.map((arm) => choosableRow(
    () => choose(arm),
    element("td", { class: "ids" }, armModules(arm)),
    element("td", {}, arm.reason ?? "It is feasible, but the search has not listed it."),
  ));
  byId("closest").tBodies[0].append(...lines);
  return (arm) => lines.forEach((line, k) => line.setAttribute("aria-current", data.arms[k] === arm));
}
