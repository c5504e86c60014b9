// Plotly's traces for what stands in the 3D view.

const MODULE_COLOURS = { base: "#566270", link: "#c3cad3", end_effector: "#566270", joint: colour("blue") };
const USE_COLOURS = { ample: colour("blue"), tight: colour("amber"), over: colour("red") };
const useClass = (use) => (use > 1 ? "over" : use > 0.8 ? "tight" : "ample");

const cell = unpackMesh(data.cell.mesh);
const goalMarks = data.cell.goals.map((goal) => ({ ...goal, points: unpackPoints(goal.points) }));
const regions = unpackMesh(data.cell.regions);
const baseRegions = unpackMesh(data.cell.baseRegions);
const payloadMeshes = data.payloads.map(unpackMesh);
const moduleMeshes = data.modules.map((module) => module.segments.map(unpackMesh));

// A null point breaks a line.
function columnsOf(rows, names) {
  return Object.fromEntries([...names].map((name, k) => [name, rows.map((row) => row && row[k])]));
}

function meshTrace({ points, faces }, style) {
  return {
    type: "mesh3d", ...columnsOf(points, "xyz"), ...columnsOf(faces, "ijk"), flatshading: true, hoverinfo: "skip",
    // With the default epsilon, the small triangles of a real arm come out unlit.
    lighting: { ambient: 0.62, diffuse: 0.55, specular: 0.1, roughness: 0.7, fresnel: 0.05, facenormalsepsilon: 0 },
    lightposition: { x: 2000, y: 4000, z: 10000 }, ...style,
  };
}

function lineTrace(name, lines, color, width) {
  const points = lines.flatMap((line) => [...line, null]);
  return { type: "scatter3d", name, mode: "lines", ...columnsOf(points, "xyz"), line: { color, width }, hoverinfo: "skip" };
}

function markerTrace(name, points, marker, style = { hoverinfo: "skip" }) {
  return { type: "scatter3d", name, mode: "markers", ...columnsOf(points, "xyz"), marker, ...style };
}

// One mesh for each module. A joint module takes the colour of its most loaded joint's `use`.
function armTraces(arm, poses, use) {
  const meshes = arm.modules.map(() => ({ points: [], faces: [], use: 0 }));
  for (const { link, place, segment, pose } of arm.segments) {
    const { points, faces } = moduleMeshes[arm.modules[place]][segment], mesh = meshes[place];
    const world = compose(poses[link], pose), start = mesh.points.length;
    mesh.points.push(...points.map((point) => movePoint(world, point)));
    mesh.faces.push(...faces.map((face) => face.map((corner) => corner + start)));
    if (segment) mesh.use = Math.max(mesh.use, use?.[link - 1] ?? 0);
  }
  const traces = meshes.map((mesh, place) => {
    const { id, kind, segments } = data.modules[arm.modules[place]];
    const color = segments.length > 1 ? USE_COLOURS[useClass(mesh.use)] : MODULE_COLOURS[kind];
    return meshTrace(mesh, { name: "module", color, hoverinfo: "text", text: plotText(id) });
  });
  const tool = markerTrace("tool", [origin(poses.at(-1))], { color: colour("ink"), size: 3 });
  return [...traces.filter((trace) => trace.i.length), tool];
}

function ghostTraces(arm, q) {
  const modules = armTraces(arm, frames(arm, q)).filter((trace) => trace.name === "module");
  return modules.map((trace) => ({ ...trace, name: "other arm", color: colour("amber"), opacity: 0.35 }));
}

// Each base's x, y and z in red, green and blue, `length` m long.
function baseTraces(bases, length) {
  return ["#d62728", "#2ca02c", "#1f77b4"].map((color, axis) => {
    const tip = [0, 1, 2].map((k) => (k === axis ? length : 0));
    return lineTrace(`base ${"xyz"[axis]}`, bases.map((base) => [origin(base), movePoint(base, tip)]), color, 5);
  });
}

// The tool comes to each goal along this line, where the goal says how it points.
function toolAxisTrace(length) {
  const lines = goalMarks.filter(({ oriented }) => oriented).map(({ pose, at }) => [movePoint(pose, [0, 0, -length]), at]);
  return lineTrace("tool axes", lines, colour("ink"), 3);
}

const obstacleTrace = meshTrace(cell, {
  name: "obstacles", color: "#b9a98f", opacity: 0.26, hoverinfo: "text",
  text: data.cell.obstacles.flatMap(({ name, vertices }) => Array(vertices).fill(plotText(name))),
});

function payloadTrace(number, tool) {
  const { points, faces } = payloadMeshes[number];
  const style = { name: "payload", color: colour("violet"), hoverinfo: "text", text: "payload" };
  return meshTrace({ points: points.map((point) => movePoint(tool, point)), faces }, style);
}

const baseRegionTrace = meshTrace(baseRegions, {
  name: "base regions", color: colour("blue"), opacity: 0.3, hoverinfo: "text", text: "where the base may stand",
});

const worstTrace = (point) => markerTrace("worst pose", [point], { color: colour("red"), size: 9, symbol: "circle-open" });

const goalTraces = [
  ...(regions.faces.length ? [meshTrace(regions, { name: "regions", color: colour("red"), opacity: 0.24 })] : []),
  lineTrace("paths", goalMarks.map(({ points }) => points), colour("red"), 4),
  markerTrace("goals", goalMarks.map(({ at }) => at), { color: colour("red"), size: 4, symbol: "diamond" }, {
    hoverinfo: "text", text: goalMarks.map(({ name }) => plotText(name)),
  }),
];

const fans = (faces) => faces.flatMap((face) => face.slice(2).map((corner, k) => [face[0], face[k + 1], corner]));

// `place` takes a point of a set, whose radius is 1, into the world.
function forceTraces({ vertices, faces, wanted }, place) {
  const points = unpackPoints(vertices).map(place);
  const edges = faces.map((face) => [...face, face[0]].map((corner) => points[corner]));
  return [
    meshTrace({ points, faces: fans(faces) }, { name: "force", color: colour("green"), opacity: 0.22 }),
    lineTrace("force edges", edges, "#00805d", 2.5),
    ...(wanted ? [lineTrace("goal's force", [[[0, 0, 0], wanted].map(place)], colour("ink"), 7)] : []),
  ];
}

function stiffnessTraces({ axes }, place) {
  const RINGS = 12, SIDES = 24;
  const rings = Array.from({ length: RINGS + 1 }, (_, ring) => Array.from({ length: SIDES + 1 }, (_, side) => {
    const tilt = (Math.PI * ring) / RINGS, turn = (2 * Math.PI * side) / SIDES;
    const unit = [Math.cos(tilt), Math.sin(tilt) * Math.cos(turn), Math.sin(tilt) * Math.sin(turn)];
    return place([0, 1, 2].map((k) => unit.reduce((sum, share, axis) => sum + share * axes[axis][k], 0)));
  }));
  const quads = Array.from({ length: RINGS * SIDES }, (_, k) => {
    const corner = k + Math.floor(k / SIDES);
    return [corner, corner + SIDES + 1, corner + SIDES + 2, corner + 1];
  });
  const meridians = [0, 1, 2, 3].map((quarter) => rings.map((ring) => ring[(quarter * SIDES) / 4]));
  return [
    meshTrace({ points: rings.flat(), faces: fans(quads) }, { name: "stiffness", color: colour("pink"), opacity: 0.3 }),
    lineTrace("stiffness edges", [rings[RINGS / 2], ...meridians], "#a8497f", 2.5),
  ];
}
