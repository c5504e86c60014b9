// The Pareto plot.

// Points this many pixels apart cannot be told from each other.
const SAME_POINT = 5;

// Returns the function that marks the chosen row.
function startFront(choose) {
  const { metrics, rows, others, fronts, axes } = data.table;
  const plot = byId("front"), selects = [byId("x-axis"), byId("y-axis")];
  const compared = others.filter((row) => !row.reason);
  let chosen = null, here = [];

  function axis(number) {
    const { heading, higher } = metrics[number];
    const title = { text: `${plotText(heading)}, ${higher ? "higher" : "lower"} is better`, standoff: 6, font: FONT };
    return { title, automargin: true, zeroline: false, gridcolor: "#edf0f3", linecolor: colour("line") };
  }

  // The arms at the same point of the plot as `row`.
  function sharing(row) {
    const pixels = ({ values }) => [plot._fullLayout.xaxis, plot._fullLayout.yaxis].map((scale, k) => (
      values[selects[k].value] === null ? NaN : scale.l2p(values[selects[k].value])
    ));
    const [x, y] = pixels(row);
    return [...rows, ...compared].filter((each) => Math.hypot(...pixels(each).map((at, k) => at - [x, y][k])) <= SAME_POINT);
  }

  function offer(some) {
    const list = byId("same-point");
    if (some !== here) {
      list.replaceChildren(`${some.length} arms share this point:`, ...some.map((row) => {
        const button = element("button", { "aria-label": row.name }, String(row.rank ?? row.name));
        button.addEventListener("click", () => choose(row));
        return button;
      }));
    }
    here = some;
    list.hidden = here.length < 2;
    list.querySelectorAll("button").forEach((button, k) => button.setAttribute("aria-pressed", here[k] === chosen));
  }

  function draw() {
    const [x, y] = selects.map((select) => Number(select.value));
    const isKnown = (row) => row.values[x] !== null && row.values[y] !== null, plotted = rows.filter(isKnown);
    const front = (fronts[`${Math.min(x, y)},${Math.max(x, y)}`] ?? []).map((number) => rows[number]);
    front.sort((a, b) => (metrics[x].higher ? -1 : 1) * (a.values[x] - b.values[x]));
    const label = (row) => [row.name, ...[x, y].map((k) => `${metrics[k].heading}: ${row.texts[k]}`)];
    const trace = (name, some, style) => ({
      type: "scatter", mode: "markers", name, hoverinfo: "text",
      x: some.map((row) => row.values[x]), y: some.map((row) => row.values[y]),
      text: some.map((row) => label(row).map(plotText).join("<br>")),
      customdata: some.map((row) => row.place), ...style,
    });
    const onFront = new Set(front);
    const traces = [
      trace("others", plotted.filter((row) => !onFront.has(row)), {
        marker: { color: "#98a4b1", size: rows.length > 200 ? 4 : 7, opacity: 0.75 },
      }),
      trace("front", front, {
        mode: "lines+markers", marker: { color: colour("blue"), size: 8 }, line: { width: 1.5, shape: "hv" },
      }),
      trace("compared", compared.filter(isKnown), { marker: { symbol: "diamond", color: colour("violet"), size: 10 } }),
      trace("chosen", [...rows, ...compared].filter((row) => row === chosen && isKnown(row)), {
        showlegend: false,
        marker: { symbol: "circle-open", color: colour("red"), size: 15, line: { width: 2 } },
      }),
    ];
    const missing = rows.length - plotted.length;
    byId("unplotted").textContent = missing ? `Not plotted, since a figure is unlimited or unknown: ${missing}.` : "";
    return Plotly.react(plot, traces, {
      font: FONT, margin: { l: 10, r: 8, t: 22, b: 10 }, hovermode: "closest", uirevision: `${x},${y}`,
      xaxis: axis(x), yaxis: axis(y), showlegend: true,
      legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    }, { displayModeBar: false, responsive: true, showTips: false, doubleClickDelay: 200 });
  }

  selects.forEach((select, k) => {
    select.append(...metrics.map(({ heading }, value) => element("option", { value }, heading)));
    select.value = axes[k];
    select.addEventListener("change", () => {
      draw();
      offer(sharing(chosen));
    });
  });
  draw();
  leaveTouchToBrowser(plot);
  // Each further click on a point goes on to the next arm there.
  plot.on("plotly_click", ({ points }) => {
    const row = [...rows, ...compared].find(({ place }) => place === points[0].customdata);
    if (here.includes(row)) choose(here[(here.indexOf(chosen) + 1) % here.length]);
    else choose(sharing(row).find((each) => selects.every(({ value }) => each.values[value] === row.values[value])));
  });
  plot.on("plotly_relayout", () => chosen && offer(sharing(chosen)));
  return (row) => {
    chosen = row;
    draw();
    offer(here.includes(row) ? here : sharing(row));
  };
}
