// Turning the 3D view by keyboard and by finger. Plotly has the mouse.

// The camera moved round its centre by `across` and `up` (rad), and to `zoom` times its distance.
function orbited(camera, across, up, zoom = 1) {
  const [x, y, z] = [..."xyz"].map((axis) => camera.eye[axis] - camera.center[axis]);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const azimuth = Math.atan2(y, x) + across, elevation = clamp(Math.atan2(z, Math.hypot(x, y)) + up, -1.5, 1.5);
  const far = clamp(zoom * Math.hypot(x, y, z), 0.1, 20), flat = far * Math.cos(elevation);
  const offset = { x: flat * Math.cos(azimuth), y: flat * Math.sin(azimuth), z: far * Math.sin(elevation) };
  const eye = Object.fromEntries([..."xyz"].map((axis) => [axis, camera.center[axis] + offset[axis]]));
  return { eye, center: camera.center, up: { x: 0, y: 0, z: 1 } };
}

// `turn` takes the last three arguments of `orbited`.
function turnByKeys(plot, turn) {
  const STEP = Math.PI / 12;
  const moves = {
    ArrowLeft: [STEP, 0], ArrowRight: [-STEP, 0], ArrowUp: [0, -STEP], ArrowDown: [0, STEP],
    "+": [0, 0, 0.85], "=": [0, 0, 0.85], "-": [0, 0, 1 / 0.85],
  };
  plot.addEventListener("keydown", (event) => {
    if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    turn(...moves[event.key]);
  });
}

// One finger that starts sideways turns the view, and two zoom it. A swipe up or down is the browser's.
function turnByTouch(plot, turn) {
  const fingers = new Map();
  leaveTouchToBrowser(plot);
  plot.addEventListener("pointerdown", (event) => event.pointerType === "touch" && fingers.set(event.pointerId, event), true);
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, (event) => fingers.delete(event.pointerId), true);
  let sideways = null;
  plot.addEventListener("pointermove", (event) => {
    const before = fingers.get(event.pointerId), other = [...fingers.values()].find((finger) => finger !== before);
    if (!before) return;
    const dx = event.clientX - before.clientX, dy = event.clientY - before.clientY;
    const apart = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY) || 1;
    if (before.type === "pointerdown") sideways = Math.abs(dx) > Math.abs(dy);
    fingers.set(event.pointerId, event);
    if (other) turn(0, 0, apart(before) / apart(event));
    else if (sideways) turn(-dx / 100, dy / 100);
  }, true);
}
