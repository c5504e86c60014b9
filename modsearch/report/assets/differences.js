// How two arms differ, place by place.

// Pairs of places in the lists `a` and `b`, with null where one arm has a module more.
// Arms of equal length pair up as they are; otherwise the fewest modules are counted as changed.
function aligned(a, b) {
  if (a.length === b.length) return a.map((_, k) => [k, k]);
  const cost = Array.from({ length: a.length + 1 }, () => []);
  const paired = (i, j) => cost[i + 1][j + 1] + (a[i] !== b[j]);
  for (let i = a.length; i >= 0; i--) {
    for (let j = b.length; j >= 0; j--) {
      const atEnd = i === a.length || j === b.length;
      cost[i][j] = atEnd ? a.length - i + b.length - j : Math.min(paired(i, j), cost[i + 1][j] + 1, cost[i][j + 1] + 1);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (i < a.length && j < b.length && cost[i][j] === paired(i, j)) pairs.push([i++, j++]);
    else if (i < a.length && cost[i][j] === cost[i + 1][j] + 1) pairs.push([i++, null]);
    else pairs.push([null, j++]);
  }
  return pairs;
}

// A fixed arm has nothing in common with a modular one, so marks would say nothing.
const areAkin = (row, other) => (row.rank && other.rank) || row.modules.some((number) => other.modules.includes(number));

// A row's ids, with those marked that `other` does not have in that place, and a dash where it has one more.
function markedModules(row, other) {
  const ids = aligned(row.modules, other.modules).map(([own, theirs]) => {
    const same = row.modules[own] === other.modules[theirs], title = `${other.name}: ${shared[other.modules[theirs]] ?? "none"}`;
    return element("span", same ? {} : { class: "differs", title }, shared[row.modules[own]] ?? "–");
  });
  return ids.flatMap((id) => [", ", id]).slice(1);
}

function twoColumns(corner, rows, lines, ...more) {
  const headings = [corner, ...rows.map((row) => row.name), ...more].map((text) => element("th", {}, text));
  return [element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...lines)];
}

// `rows` are the chosen arm, and perhaps another.
function moduleTable(rows) {
  const [row, other = row] = rows;
  const line = (name, texts, marked = true) => element(
    "tr", { class: marked && texts[0] !== texts.at(-1) ? "differs" : "" },
    element("td", { class: "muted" }, name), ...texts.map((text) => element("td", {}, text)),
  );
  const places = aligned(row.modules, other.modules).map((pair) => (
    line(pair[0] === null ? "" : String(pair[0] + 1), rows.map((each, k) => shared[each.modules[pair[k]]] ?? "–"), areAkin(row, other))
  ));
  const facts = [["layout", "layout"], ["base", "mounting"]].map(([name, key]) => line(name, rows.map((each) => shared[each[key]])));
  return [...twoColumns("place", rows, places), element("tfoot", {}, ...facts)];
}

function changeCell(value, other, higher) {
  if (value === null || other === null || Math.abs(value - other) <= 1e-6 * Math.abs(other)) return numberCell("");
  const percent = (100 * Math.abs(value - other)) / Math.abs(other), isBetter = value > other === higher;
  const size = !other ? "" : percent < 0.1 ? "<0.1 %" : `${percent.toFixed(percent < 10 ? 1 : 0)} %`;
  const title = isBetter ? "better" : "worse";
  return element("td", { class: `number ${title}`, title }, `${value > other ? "▲" : "▼"} ${size}`);
}

function figureTable(rows) {
  const lines = data.table.metrics.flatMap(({ heading, higher }, k) => (rows.every((row) => row.texts[k] === "-") ? [] : element(
    "tr", {}, element("td", {}, heading), ...rows.map((row) => numberCell(row.texts[k])),
    ...(rows.length > 1 ? [changeCell(rows[0].values[k], rows[1].values[k], higher)] : []),
  )));
  return twoColumns("over all goals", rows, lines, ...(rows.length > 1 ? [""] : []));
}
