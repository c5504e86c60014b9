// The words and tables beside the 3D view.

const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");

const swatchHeading = (name, swatch) => element("h3", { class: "swatch", style: `--swatch:var(--${swatch})` }, name);

function torqueTable(arm, id, { basis, joints }) {
  const ids = arm.segments.filter(({ segment }) => segment).map(({ place }) => data.modules[arm.modules[place]].id);
  const lines = joints.map(({ use, text, load }, k) => {
    const fill = element("div", { class: useClass(use), style: `width:${100 * Math.min(use, 1)}%` });
    const figures = element(
      "tr", { title: ids[k] },
      element("td", {}, `joint ${k + 1}`),
      element("td", { class: "bar" }, element("div", { class: "track" }, fill)),
      numberCell(text),
      numberCell(use > 1 ? "over" : `${Math.floor(100 * (1 - use) + 1e-6)}% left`),
    );
    const why = element("tr", {}, element("td", {}), element("td", { class: "load", colspan: 3 }, load));
    return element("tbody", {}, figures, ...(load ? [why] : []));
  });
  if (!lines.length) return element("p", {}, "This arm has no joints.");
  return element("div", { id }, element("p", { class: "hint" }, basis), element("table", { class: "torques" }, ...lines));
}

function factList(facts) {
  const lines = facts.map(([name, value]) => element("tr", {}, element("td", { class: "muted" }, name), element("td", {}, value)));
  return element("table", { class: "facts" }, ...lines);
}

// A joint that holds nothing at rest may need all its torque to move, which a goal's margins must not hide.
function withMotion({ basis, joints }, moving) {
  const more = ({ use }, k) => moving?.joints[k].use > use + 0.05 && `at rest; in motion up to ${moving.joints[k].text}`;
  return { basis, joints: joints.map((joint, k) => ({ ...joint, load: [joint.load, more(joint, k)].filter(Boolean).join(", ") })) };
}

function placeHints({ worst, path, stroke }) {
  return [
    worst && `At the worst pose of the region, (${worst.join(", ")}) m, which the ring marks.`,
    path && (stroke ? "The slider moves along the way in and out." : `At pose ${path.poses[path.weakest] + 1} of the path, where the force is least.`),
  ].filter(Boolean);
}

function goalPanel(arm, goal) {
  const problem = goal.problem ? [element("p", { class: "notice bad" }, `${goal.name}: ${goal.problem}`)] : [];
  if (!goal.q) return [...problem, element("p", {}, "There is no posture to show, so the arm is drawn at rest."), factList(goal.facts)];
  return [
    ...problem,
    ...placeHints(goal).map((text) => element("p", { class: "hint" }, text)),
    swatchHeading("Force polytope", "green"), element("p", { id: "force-text" }, goal.force.text),
    swatchHeading("Stiffness ellipsoid", "pink"), element("p", { id: "stiffness-text" }, goal.stiffness.text),
    swatchHeading("Torque margins", "blue"), torqueTable(arm, "goal-torques", withMotion(goal.torques, arm.motion?.torques)),
    ...(goal.warnings.length ? [element("h3", {}, "Worth a look")] : []),
    ...goal.warnings.map((text) => element("p", { class: "notice" }, sentence(text))),
  ];
}

function motionPanel(arm, duration) {
  const { torques } = arm.motion;
  return [
    element("h3", {}, "Motion"),
    element("p", {}, `${duration.toFixed(2)} s through the goals in order. The black line is the way of the tool.`),
    ...(torques ? [swatchHeading("Torque margins", "blue"), torqueTable(arm, "motion-torques", torques)] : []),
  ];
}

function cellPanel(marks) {
  const goals = marks.flatMap(({ name, facts }) => [swatchHeading(name, "red"), factList(facts)]);
  return goals.length ? goals : [element("p", {}, "The task has no goals.")];
}
