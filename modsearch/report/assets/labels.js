// The goals' names over the 3D view. Each takes the nearest place where it covers no other name and no goal,
// and if it can be helped, no part of the arm.

const MOST_LABELS = 24;
const LABEL_OFFSETS = [34, 58, 86, 120, 160].flatMap((far) => (
  [-25, -155, 25, 155, -65, -115, 65, 115, -90, 90].map((degrees) => [Math.cos, Math.sin].map((f) => far * f((degrees * Math.PI) / 180)))
));

const overlap = (a, b) => a.left < b.right + 2 && b.left < a.right + 2 && a.top < b.bottom + 2 && b.top < a.bottom + 2;

class Labels {
  constructor(layer, marks) {
    this.layer = layer;
    this.labels = (marks.length > MOST_LABELS ? [] : marks).map(({ name, at }) => (
      { at, line: element("div", { class: "leader" }), text: element("div", { class: "label" }, name), slot: 0 }
    ));
    layer.append(...this.labels.map(({ line }) => line), ...this.labels.map(({ text }) => text));
  }

  // `project` takes a point of the world to the layer's pixels, or to null behind the camera.
  place(project, armPoints) {
    const { clientWidth: width, clientHeight: height } = this.layer;
    const inside = (box) => box.left >= 0 && box.top >= 0 && box.right <= width && box.bottom <= height;
    const about = ([x, y], half = 5) => ({ left: x - half, right: x + half, top: y - half, bottom: y + half });
    const anchors = this.labels.map(({ at }) => project(at)).map((point) => (point && inside(about(point)) ? point : null));
    const sizes = this.labels.map(({ text }) => [text.offsetWidth, text.offsetHeight]);
    const taken = anchors.filter(Boolean).map((point) => about(point));
    const onArm = armPoints.map(project).filter(Boolean).map((point) => about(point, height / 40));
    this.labels.forEach((label, k) => {
      const boxAt = (slot) => {
        const [dx, dy] = LABEL_OFFSETS[slot], [x, y] = anchors[k], [wide, high] = sizes[k];
        const left = x + dx - (Math.abs(dx) < 1 ? wide / 2 : dx < 0 ? wide : 0), top = y + dy - high / 2;
        return { left, top, right: left + wide, bottom: top + high };
      };
      const clearOf = (boxes) => (slot) => inside(boxAt(slot)) && !boxes.some((other) => overlap(boxAt(slot), other));
      // Trying the last place first keeps a name from jumping while the view turns.
      const slots = anchors[k] ? [label.slot, ...LABEL_OFFSETS.keys()] : [];
      const slot = slots.find(clearOf([...taken, ...onArm])) ?? slots.find(clearOf(taken));
      for (const part of [label.line, label.text]) part.style.visibility = slot === undefined ? "hidden" : "visible";
      if (slot === undefined) return;
      const box = boxAt((label.slot = slot)), [dx, dy] = LABEL_OFFSETS[slot], [x, y] = anchors[k];
      taken.push(box);
      label.text.style.transform = `translate(${Math.round(box.left)}px, ${Math.round(box.top)}px)`;
      label.line.style.transform = `translate(${x}px, ${y}px) rotate(${Math.atan2(dy, dx)}rad)`;
      label.line.style.width = `${Math.hypot(dx, dy)}px`;
    });
  }
}
