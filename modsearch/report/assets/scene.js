// The 3D view: its frame, its camera, and what is drawn.

const markedPoints = () => [...regions.points, ...baseRegions.points, ...goalMarks.flatMap((goal) => goal.points)];

// The box about an arm in all its postures and about the goals, and the radius (m) of the sets at its tool.
function workspace(arm, postures) {
  const corners = [0, 1, 2, 3, 4, 5, 6, 7];
  const hulls = arm.segments.map(({ link, place, segment, pose }) => {
    const { points } = moduleMeshes[arm.modules[place]][segment], box = boxAbout([[0, 0, 0], ...points]);
    return { link, points: corners.map((c) => movePoint(pose, box.map((range, k) => range[(c >> k) & 1]))) };
  });
  const points = postures.flatMap((q) => {
    const poses = frames(arm, q);
    return [origin(poses.at(-1)), ...hulls.flatMap((hull) => hull.points.map((p) => movePoint(poses[hull.link], p)))];
  });
  const size = Math.max(0.01, ...boxAbout(points).map(([low, high]) => high - low));
  const radius = Number((0.3 * size).toPrecision(1));
  const tools = arm.goals.filter((goal) => goal.q).map((goal) => toolPoint(arm, goal.q));
  const sets = tools.flatMap((tool) => [-radius, radius].map((step) => tool.map((value) => value + step)));
  const carried = arm.goals.filter((goal) => goal.q && goal.payload !== null).flatMap((goal) => {
    const tool = frames(arm, goal.q).at(-1);
    return payloadMeshes[goal.payload].points.map((point) => movePoint(tool, point));
  });
  const box = boxAbout([...points, ...sets, ...carried, ...markedPoints()]);
  return { radius, box: grown(box, 0.2 * size) };
}

// The same with no arm: the box about the bases and the goals.
function cellSpace() {
  const carried = goalMarks.flatMap(({ payload, pose }) => payloadMeshes[payload]?.points.map((p) => movePoint(pose, p)) ?? []);
  const box = boxAbout([...data.cell.bases.map(origin), ...carried, ...markedPoints()]);
  const size = Math.max(0.1, ...box.map(([low, high]) => high - low)), radius = 0.3 * size;
  return { radius, box: grown(box.map(([low, high]) => [low - radius, high + radius]), 0.6 * size) };
}

// A box grows by up to `most` (m) where that lets it show more of the obstacles.
function grown(box, most) {
  return boxAbout(cell.points).map(([low, high], k) => [
    Math.max(Math.min(low, box[k][0]), box[k][0] - most),
    Math.min(Math.max(high, box[k][1]), box[k][1] + most),
  ]);
}

// From the side and a little behind, so that the arm neither points at the viewer nor hides behind its work.
function firstCamera(mounting) {
  const base = origin(mounting);
  const [x, y] = [0, 1].map((k) => goalMarks.reduce((sum, { points }) => sum + points[0][k] - base[k], 0));
  const azimuth = Math.atan2(y, x) - 2;
  const { clientWidth, clientHeight } = byId("view");
  const distance = 1.38 * Math.max(1, (1.35 * clientHeight) / clientWidth);
  const eye = { x: distance * Math.cos(azimuth), y: distance * Math.sin(azimuth), z: 0.36 * distance };
  return { eye, center: { x: 0, y: 0, z: -0.11 }, up: { x: 0, y: 0, z: 1 } };
}

function sceneLayout(box, camera) {
  const longest = Math.max(...box.map(([low, high]) => high - low), 0.01);
  const ranges = box.map(([low, high]) => {
    const margin = Math.max(0.02 * longest, (0.4 * longest - (high - low)) / 2);
    return [low - margin, high + margin];
  });
  const widths = ranges.map(([low, high]) => high - low);
  const scene = { camera, dragmode: "turntable", aspectmode: "manual", aspectratio: {} };
  [..."xyz"].forEach((name, k) => {
    scene.aspectratio[name] = (1.7 * widths[k]) / Math.hypot(...widths);
    scene[`${name}axis`] = {
      range: ranges[k], title: { text: `${name} (m)`, font: FONT }, nticks: 6, tickfont: { ...FONT, size: 10 },
      gridcolor: colour("line"), zeroline: false, showspikes: false,
    };
  });
  return { scene, font: FONT, margin: { l: 0, r: 0, t: 0, b: 0 }, showlegend: false, paper_bgcolor: "rgba(0,0,0,0)" };
}

// Where Plotly's `scene` shows a point of the world, in pixels; null behind the camera.
function projected(scene, point) {
  const { model, view, projection } = scene.glplot.cameraParams;
  const times = (vector, matrix) => [0, 1, 2, 3].map((row) => vector.reduce((sum, value, k) => sum + matrix[4 * k + row] * value, 0));
  const [x, y, , w] = [model, view, projection].reduce(times, [...point.map((value, k) => value * scene.dataScale[k]), 1]);
  return w > 0 ? [((1 + x / w) * scene.container.clientWidth) / 2, ((1 - y / w) * scene.container.clientHeight) / 2] : null;
}

class Scene {
  constructor() {
    this.plot = byId("view");
    this.camera = null;
    // Drawing in the middle of a drag would snap the camera back.
    this.dragging = false;
    this.plot.addEventListener("pointerdown", () => (this.dragging = true), true);
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (this.dragging = false), true);
    // The wheel scrolls the page until the view has been clicked.
    let clicked = false;
    addEventListener("pointerdown", (event) => (clicked = this.plot.contains(event.target)), true);
    this.plot.addEventListener("wheel", (event) => clicked || event.stopPropagation(), { capture: true, passive: true });
    for (const listen of [turnByKeys, turnByTouch]) listen(this.plot, (...move) => this.turn(...move));
    this.labels = new Labels(byId("labels"), goalMarks);
    this.armPoints = [];
  }

  turn(...move) {
    this.camera = orbited(this.plot._fullLayout.scene._scene?.getCamera() ?? this.camera, ...move);
    Plotly.relayout(this.plot, { "scene.camera": this.camera });
  }

  drawCell(space) {
    const held = goalMarks.filter(({ payload }) => payload !== null).slice(0, MOST_LABELS);
    const traces = [...baseTraces(data.cell.bases, 0.6 * space.radius), toolAxisTrace(0.6 * space.radius)];
    byId("scales").textContent = "A base's x, y and z are red, green and blue. The tool points along the black line.";
    if (baseRegions.faces.length) byId("scales").textContent += " The base may stand anywhere in the blue shape.";
    this.render([...traces, ...held.map(({ payload, pose }) => payloadTrace(payload, pose))], space, data.cell.bases[0]);
  }

  // `goal` is given where the arm is in the posture that its figures belong to. `trail` is the tool's way.
  // `payload` is the number of what the tool holds, and `worst` the worst position in the goal's region.
  // `ghost` is another arm and its posture.
  draw({ arm, q, goal, trail, space, payload, worst, ghost }) {
    const poses = frames(arm, q), tool = origin(poses.at(-1));
    this.armPoints = poses.slice(1).map(origin).flatMap((end, link) => (
      [0, 0.2, 0.4, 0.6, 0.8].map((share) => end.map((value, k) => value + share * (origin(poses[link])[k] - value)))
    ));
    const place = (point) => point.map((value, k) => tool[k] + space.radius * value);
    const traces = armTraces(arm, poses, goal?.torques?.joints.map(({ use }) => use)), scales = [];
    traces.push(...baseTraces([arm.base], 0.4 * space.radius), ...(ghost ? ghostTraces(...ghost) : []));
    if (payload !== null) traces.push(payloadTrace(payload, poses.at(-1)));
    if (worst) traces.push(worstTrace(worst));
    if (trail) traces.push(lineTrace("trail", [trail], colour("ink"), 3));
    for (const [name, setTraces] of [["force", forceTraces], ["stiffness", stiffnessTraces]]) {
      if (!goal?.[name]?.span || !byId(`show-${name}`).checked) continue;
      traces.push(...setTraces(goal[name], place));
      scales.push(`${goal[name].span} is drawn as ${space.radius} m.`);
      if (goal[name].wanted) scales.push("The black line is the goal's force.");
    }
    byId("scales").textContent = scales.join(" ");
    this.render(traces, space, arm.base);
  }

  render(traces, space, base) {
    if (goalMarks.length) traces.push(...goalTraces);
    if (baseRegions.faces.length) traces.push(baseRegionTrace);
    if (cell.faces.length && byId("show-obstacles").checked) traces.push(obstacleTrace);
    const ends = [0, 1].map((end) => space.box.map((range) => range[end]));
    const box = byId("whole-cell").checked ? boxAbout([...ends, ...cell.points]) : space.box;
    const isFirst = !this.plot.layout;
    this.camera ??= firstCamera(base);
    Plotly.react(this.plot, traces, sceneLayout(box, this.camera), { displayModeBar: false, responsive: true });
    if (!isFirst) return;
    this.plot.on("plotly_relayout", (change) => (this.camera = change["scene.camera"] ?? this.camera));
    const scene = this.plot._fullLayout?.scene?._scene;
    if (!scene?.glplot) return;
    // Plotly sets the drag mode anew at every drawing, and then ignores the mouse for half a second.
    scene.updateFx = () => {};
    const { onrender } = scene.glplot, placeLabels = () => this.labels.place((point) => projected(scene, point), this.armPoints);
    scene.glplot.onrender = () => {
      onrender();
      placeLabels();
    };
    placeLabels();
  }
}
