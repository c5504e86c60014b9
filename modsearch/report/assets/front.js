// The Pareto plot. Returns the function that marks the chosen row.

function startFront(choose) {
  const { metrics, rows, fronts, axes } = data.table;
  const plot = byId("front"), selects = [byId("x-axis"), byId("y-axis")];
  let chosen = null;

  function axis(number) {
    const { heading, higher } = metrics[number];
    const title = { text: `${plotText(heading)}, ${higher ? "higher" : "lower"} is better`, standoff: 6, font: FONT };
    return { title, automargin: true, zeroline: false, gridcolor: "#edf0f3", linecolor: colour("line") };
  }

  function draw() {
    const [x, y] = selects.map((select) => Number(select.value));
    const plotted = rows.filter((row) => row.values[x] !== null && row.values[y] !== null);
    const front = (fronts[`${Math.min(x, y)},${Math.max(x, y)}`] ?? []).map((number) => rows[number]);
    front.sort((a, b) => (metrics[x].higher ? -1 : 1) * (a.values[x] - b.values[x]));
    const label = (row) => [`rank ${row.rank}`, ...[x, y].map((k) => `${metrics[k].heading}: ${row.texts[k]}`)];
    const trace = (name, some, style) => ({
      type: "scatter", mode: "markers", name, hoverinfo: "text",
      x: some.map((row) => row.values[x]), y: some.map((row) => row.values[y]),
      text: some.map((row) => label(row).map(plotText).join("<br>")),
      customdata: some.map((row) => row.place), ...style,
    });
    const onFront = new Set(front);
    const traces = [
      trace("other arms", plotted.filter((row) => !onFront.has(row)), {
        marker: { color: "#98a4b1", size: rows.length > 200 ? 4 : 7, opacity: 0.75 },
      }),
      trace("front", front, {
        mode: "lines+markers", marker: { color: colour("blue"), size: 8 }, line: { width: 1.5, shape: "hv" },
      }),
      trace("chosen", plotted.filter((row) => row === chosen), {
        marker: { symbol: "circle-open", color: colour("red"), size: 15, line: { width: 2 } },
      }),
    ];
    const missing = rows.length - plotted.length;
    byId("unplotted").textContent = missing ? `Not plotted, since a figure is unlimited or unknown: ${missing}.` : "";
    return Plotly.react(plot, traces, {
      font: FONT, margin: { l: 10, r: 8, t: 22, b: 10 }, hovermode: "closest", uirevision: `${x},${y}`,
      xaxis: axis(x), yaxis: axis(y), showlegend: true,
      legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    }, { displayModeBar: false, responsive: true });
  }

  selects.forEach((select, k) => {
    select.append(...metrics.map(({ heading }, value) => element("option", { value }, heading)));
    select.value = axes[k];
    select.addEventListener("change", draw);
  });
  draw();
  plot.on("plotly_click", ({ points }) => choose(rows.find((row) => row.place === points[0].customdata)));
  return (row) => {
    chosen = row;
    draw();
  };
}
