// The words and tables beside the 3D view.

const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");

function torqueTable(arm, joints) {
  const ids = arm.segments.filter(({ segment }) => segment).map(({ place }) => data.modules[arm.modules[place]].id);
  const lines = joints.map(({ use, text }, k) => {
    const fill = element("div", { class: useClass(use), style: `width:${100 * Math.min(use, 1)}%` });
    return element(
      "tr", { title: ids[k] },
      element("td", {}, `joint ${k + 1}`),
      element("td", { class: "bar" }, element("div", { class: "track" }, fill)),
      numberCell(text),
      numberCell(use > 1 ? "over" : `${Math.floor(100 * (1 - use) + 1e-6)}% left`),
    );
  });
  return lines.length ? element("table", { class: "torques" }, ...lines) : element("p", {}, "This arm has no joints.");
}

function placeHints({ worst, path, stroke }) {
  return [
    worst && `At the worst pose of the region, (${worst.join(", ")}) m, which the ring marks.`,
    path && (stroke ? "The slider moves along the way in and out." : `At pose ${path.poses[path.weakest] + 1} of the path, where the force is least.`),
  ].filter(Boolean);
}

function cautionList({ cautions }) {
  const withCode = (text) => text.split(/`([^`]+)`/).map((part, k) => (k % 2 ? element("code", {}, part) : part));
  const list = element("ul", {}, ...cautions.map((text) => element("li", {}, ...withCode(text))));
  return cautions.length ? [element("h3", {}, "Cautions for this arm"), list] : [];
}

function goalPanel(arm, goal) {
  const problem = goal.problem ? [element("p", { class: "notice bad" }, `${goal.name}: ${goal.problem}`)] : [];
  if (!goal.q) return [...problem, element("p", {}, "There is no posture to show, so the arm is drawn at rest.")];
  const heading = (name, swatch) => element("h3", { class: "swatch", style: `--swatch:var(--${swatch})` }, name);
  return [
    ...problem,
    ...placeHints(goal).map((text) => element("p", { class: "hint" }, text)),
    heading("Force polytope", "green"), element("p", { id: "force-text" }, goal.force.text),
    heading("Stiffness ellipsoid", "pink"), element("p", { id: "stiffness-text" }, goal.stiffness.text),
    heading("Torque margins", "blue"), torqueTable(arm, goal.torques.map((text, k) => ({ text, use: goal.use[k] }))),
    ...(goal.warnings.length ? [element("h3", {}, "Worth a look")] : []),
    ...goal.warnings.map((text) => element("p", { class: "notice" }, sentence(text))),
  ];
}

function motionPanel(arm, duration) {
  const goals = arm.goals.filter((goal) => goal.q);
  const worst = (goals.length ? arm.slides : []).map((_, k) => {
    const goal = goals.reduce((a, b) => (b.use[k] > a.use[k] ? b : a));
    return { use: goal.use[k], text: goal.torques[k] };
  });
  return [
    element("h3", {}, "Motion"),
    element("p", {}, `${duration.toFixed(2)} s through the goals in order. The black line is the way of the tool.`),
    ...(goals.length ? [element("h3", {}, "Least torque margins, at rest in the goals"), torqueTable(arm, worst)] : []),
  ];
}

function partsList(arm) {
  const headings = ["module", "name", "estimated", "pieces", "mass (kg)", "cost"];
  const lines = arm.parts.map(([number, ...figures]) => {
    const { id, name, kind, estimated } = data.modules[number];
    return [id, name || kind.replace("_", " "), estimated.join(", "), ...figures.map(String)];
  });
  const kept = (_, k) => k !== 2 || lines.some((line) => line[2]);
  const classes = ["ids", "", "muted", "number", "number", "number"];
  const row = (tag, cells) => element("tr", {}, ...cells.map((text, k) => (
    element(tag, { class: tag === "th" && k < 3 ? "" : classes[k] }, text)
  )).filter(kept));
  return [
    element("h3", {}, "Parts list"),
    element(
      "table", {},
      element("thead", {}, row("th", headings)),
      element("tbody", {}, ...lines.map((line) => row("td", line))),
      element("tfoot", {}, row("td", ["", "total", "", ...arm.totals.map(String)])),
    ),
  ];
}

function figureList(arm) {
  const lines = arm.figures.map(([name, value]) => element("tr", {}, element("td", {}, name), numberCell(value)));
  return [element("h3", {}, "The arm over all goals"), element("table", {}, ...lines)];
}
