// Ties the ranking, the plot and the viewer together.

function start() {
  const { rows } = data.table, isRanked = rows.length > 0;
  if (!isRanked && !data.arms.length) return;
  for (const id of ["arm-card", ...(isRanked ? ["ranking-card", "front-card"] : ["closest-card"])]) byId(id).hidden = false;
  const viewer = new Viewer(), choice = byId("arm-choice");
  const nameOf = (arm, k) => (isRanked ? `Rank ${arm.rank}` : `Closest ${k + 1}`);

  function present(arm, title, modules) {
    byId("arm-title").textContent = title;
    byId("arm-modules").textContent = modules;
    choice.selectedIndex = data.arms.indexOf(arm);
    byId("viewer").hidden = !arm;
    byId("no-view").hidden = Boolean(arm);
    byId("no-view").textContent = "To keep the page small, this arm has no 3D view. " +
      "Give its modules to “modsearch analyze TASK --assembly …” to see it in depth.";
    if (arm) viewer.show(arm);
    else viewer.pause();
  }

  function chooseRow(row) {
    present(data.arms.find((arm) => arm.place === row.place), nameOf(row), rowModules(row));
    marks.forEach((mark) => mark(row));
  }

  function chooseArm(arm) {
    const row = rows.find(({ place }) => place === arm.place);
    present(arm, nameOf(arm, data.arms.indexOf(arm)), armModules(arm));
    marks.forEach((mark) => mark(row ?? arm));
  }

  const marks = isRanked ? [startRanking(chooseRow), startFront(chooseRow)] : [startClosest(chooseArm)];
  choice.append(...data.arms.map((arm, k) => element("option", {}, nameOf(arm, k))));
  choice.addEventListener("change", () => chooseArm(data.arms[choice.selectedIndex]));
  if (isRanked) chooseRow(rows[0]);
  else chooseArm(data.arms[0]);
}

start();
