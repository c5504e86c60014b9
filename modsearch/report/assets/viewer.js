// The chosen arm: at each goal, along each path, and in motion.

const PATH_SECONDS = 4;

// A clip has `postures` at `times`. It is opened at the time `first`, and its slider moves by `step`.
function clipOf(arm, packed, times, rest) {
  const postures = chunks(unpack(packed), arm.slides.length, times.length);
  return { times, postures, end: times.at(-1), trail: postures.map((q) => toolPoint(arm, q)), ...rest };
}

function stopsOf(arm) {
  const stops = arm.goals.map((goal) => {
    if (!goal.path) return { name: goal.name, goal };
    const { q, poses, weakest } = goal.path;
    const label = (t) => `pose ${poses[t] + 1} of ${poses.at(-1) + 1}`;
    const rest = { first: weakest, step: 1, speed: poses.length / PATH_SECONDS, label };
    return { name: goal.name, goal, clip: clipOf(arm, q, poses.map((_, k) => k), rest) };
  });
  if (arm.motion) {
    const times = unpack(arm.motion.t), label = (t) => `${t.toFixed(2)} of ${times.at(-1).toFixed(2)} s`;
    stops.push({ name: "▶ Motion", plays: true, clip: clipOf(arm, arm.motion.q, times, { first: 0, step: "any", speed: 1, label }) });
  }
  return stops.length ? stops : [{ name: "At rest" }];
}

class Viewer {
  constructor() {
    this.scene = new Scene();
    this.playing = null;
    for (const input of document.querySelectorAll(".toggles input")) input.addEventListener("change", () => this.draw());
    for (const id of ["show-obstacles", "whole-cell"]) byId(id).parentElement.hidden = !cell.faces.length;
    byId("reset-view").addEventListener("click", () => {
      this.scene.camera = null;
      this.draw();
    });
    byId("slider").addEventListener("input", ({ target }) => {
      this.pause();
      this.seek(target.valueAsNumber);
    });
    byId("play").addEventListener("click", () => (this.playing ? this.pause() : this.play()));
  }

  showCell() {
    for (const id of ["show-force", "show-stiffness", "show-ghost"]) byId(id).parentElement.hidden = true;
    this.space = cellSpace();
    byId("posture").replaceChildren(...cellPanel(goalMarks));
    this.draw();
  }

  // The other arm of the comparison, if it has a view. It is drawn from the next `show` on.
  setGhost(arm, name) {
    this.ghost = arm;
    byId("show-ghost").parentElement.hidden = !arm;
    byId("ghost-name").textContent = `overlay ${name}`;
  }

  // Stays at the same goal as the arm before, so that two arms can be compared.
  show(arm) {
    const before = this.stop?.name;
    this.arm = arm;
    this.stops = stopsOf(arm);
    const postures = this.stops.flatMap(({ goal, clip }) => clip?.postures ?? [goal?.q ?? arm.rest]);
    this.space = workspace(arm, postures);
    byId("stops").replaceChildren(...this.stops.map((stop) => {
      const button = element("button", { class: stop.goal?.problem ? "failed" : "", title: stop.name }, stop.name);
      button.addEventListener("click", () => {
        this.goTo(stop);
        if (stop.plays) this.play();
      });
      return button;
    }));
    const failed = this.stops.find(({ goal }) => goal?.problem);
    this.goTo(failed ?? this.stops.find(({ name }) => name === before) ?? this.stops[0]);
  }

  goTo(stop) {
    const { goal, clip } = (this.stop = stop);
    this.pause();
    Array.from(byId("stops").children).forEach((button, k) => button.setAttribute("aria-pressed", this.stops[k] === stop));
    byId("player").hidden = !clip;
    if (clip) Object.assign(byId("slider"), { max: clip.end, step: clip.step });
    const atRest = [element("p", {}, "The task has no goals, so the arm is drawn at rest.")];
    byId("posture").replaceChildren(...(goal ? goalPanel(this.arm, goal) : clip ? motionPanel(this.arm, clip.end) : atRest));
    this.seek(clip?.first ?? 0);
  }

  seek(time) {
    this.time = time;
    byId("slider").value = time;
    byId("clock").textContent = this.stop.clip?.label(time) ?? "";
    this.draw();
  }

  draw() {
    if (!this.arm) return this.scene.drawCell(this.space);
    const { arm, ghost, time, stop: { goal, clip } } = this;
    const beside = byId("show-ghost").checked && goal && ghost?.goals.find(({ name }) => name === goal.name)?.q;
    const boxes = [this.space, ...(beside ? [workspace(ghost, [beside])] : [])].map(({ box }) => box);
    const space = { ...this.space, box: boxAbout(boxes.flatMap((box) => [0, 1].map((end) => box.map((range) => range[end])))) };
    const q = clip ? postureAt(clip, time) : goal?.q ?? arm.rest;
    const payload = goal ? goal.q && goal.payload : clip && arm.motion.carried.findLast(([from]) => from <= time)?.[1];
    this.scene.draw({
      arm, q, space, payload: payload ?? null, worst: goal?.worst, ghost: beside && [ghost, beside],
      goal: !clip || time === clip.first ? goal : null, trail: goal ? null : clip?.trail,
    });
  }

  play() {
    const { end, step, speed } = this.stop.clip;
    const from = this.time < end ? this.time : 0, started = performance.now();
    const advance = () => {
      const time = Math.min(from + (speed * (performance.now() - started)) / 1000, end);
      if (!this.scene.dragging || time === end) this.seek(step === 1 ? Math.floor(time) : time);
      if (time < end) this.playing = requestAnimationFrame(advance);
      else this.pause();
    };
    byId("play").textContent = "Pause";
    this.playing = requestAnimationFrame(advance);
  }

  pause() {
    cancelAnimationFrame(this.playing);
    this.playing = null;
    byId("play").textContent = "Play";
  }
}
