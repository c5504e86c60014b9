// Poses are the top three rows of a 4×4 matrix, row by row. Points are [x, y, z].

function unpack(text, Type = Float32Array) {
  return Array.from(new Type(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer));
}

function chunks(values, size, count = values.length / size) {
  return Array.from({ length: count }, (_, k) => values.slice(k * size, (k + 1) * size));
}

const unpackPoints = (text) => chunks(unpack(text), 3);

function unpackMesh(mesh) {
  return { points: unpackPoints(mesh.vertices), faces: chunks(unpack(mesh.faces, Uint32Array), 3) };
}

function compose(a, b) {
  return a.map((_, k) => {
    const column = k % 4, row = k - column;
    return a[row] * b[column] + a[row + 1] * b[column + 4] + a[row + 2] * b[column + 8] + (column === 3 ? a[k] : 0);
  });
}

const movePoint = (pose, [x, y, z]) => [0, 4, 8].map((k) => pose[k] * x + pose[k + 1] * y + pose[k + 2] * z + pose[k + 3]);
const origin = (pose) => [pose[3], pose[7], pose[11]];

// The world poses of the links and then of the TCP, as `Chain.frames` gives them.
function frames(arm, q) {
  const poses = [arm.base];
  arm.ends.forEach((end, k) => {
    const turn = k < q.length && !arm.slides[k] ? q[k] : 0, slide = arm.slides[k] ? q[k] : 0;
    const cos = Math.cos(turn), sin = Math.sin(turn);
    poses.push(compose(compose(poses[k], end), [cos, -sin, 0, 0, sin, cos, 0, 0, 0, 0, 1, slide]));
  });
  return poses;
}

const toolPoint = (arm, q) => origin(frames(arm, q).at(-1));

// The posture at time `t` of a clip, on the straight line between its samples.
function postureAt({ times, postures }, t) {
  const after = times.findIndex((time) => time >= t);
  if (after <= 0) return postures.at(after);
  const share = (t - times[after - 1]) / (times[after] - times[after - 1]);
  return postures[after - 1].map((q, k) => q + share * (postures[after][k] - q));
}

function boxAbout(points) {
  const box = [0, 1, 2].map(() => [Infinity, -Infinity]);
  for (const point of points) {
    box.forEach((range, k) => {
      range[0] = Math.min(range[0], point[k]);
      range[1] = Math.max(range[1], point[k]);
    });
  }
  return box;
}
