// Ties the ranking, the plot and the viewer together.

function startJobs(armNumber) {
  byId("jobs").hidden = !data.jobs;
  byId("jobs").append(element("span", { class: "hint" }, "Job"));
  (data.jobs ?? []).forEach((job, k) => {
    const button = element("button", { "aria-pressed": job === jobShown }, job.name);
    button.addEventListener("click", () => {
      history.replaceState(null, "", `#job-${k + 1}-arm-${armNumber()}`);
      location.reload();
    });
    byId("jobs").append(button);
  });
}

function start() {
  const { rows, others } = data.table, listed = [...rows, ...others];
  if (!listed.length && data.searched && !goalMarks.length) return;
  const lists = rows.length ? ["ranking-card", "front-card"] : listed.length && data.searched ? ["closest-card"] : [];
  for (const id of ["arm-card", ...lists]) byId(id).hidden = false;
  const viewer = new Viewer(), choice = byId("arm-choice"), against = byId("other-choice");
  startJobs(() => Math.max(choice.selectedIndex, 0) + 1);
  if (!listed.length) {
    byId("arm-title").textContent = "The cell";
    for (const id of ["arm-choice", "details"]) byId(id).hidden = true;
    return viewer.showCell();
  }
  let chosen = null, wanted = null;

  // Until the reader names one, the other arm is the first, or for the first a compared arm or the second.
  function other() {
    const usual = chosen === listed[0] ? (rows.length && others[0]) || listed[1] : listed[0];
    return wanted && wanted !== chosen ? wanted : usual;
  }

  function compare() {
    against.selectedIndex = listed.indexOf(other());
    Array.from(against.options).forEach((option, k) => (option.disabled = listed[k] === chosen));
    showDetails(chosen, other());
    viewer.setGhost(viewOf(other()), other()?.name);
  }

  function choose(row) {
    const arm = viewOf((chosen = row));
    byId("arm-title").textContent = row.name;
    byId("arm-modules").textContent = rowModules(row);
    byId("arm-reason").textContent = row.reason ? `Not feasible: ${row.reason}` : "";
    choice.selectedIndex = listed.indexOf(row);
    byId("viewer").hidden = !arm;
    byId("no-view").hidden = Boolean(arm);
    compare();
    if (arm) viewer.show(arm);
    else viewer.pause();
    marks.forEach((mark) => mark(row));
  }

  const marks = rows.length ? [startRanking(choose), startFront(choose)] : [startClosest(choose)];
  for (const select of [choice, against]) select.append(...listed.map((row) => element("option", {}, row.name)));
  for (const id of ["arm-choice", "against"]) byId(id).hidden = listed.length < 2;
  choice.addEventListener("change", () => choose(listed[choice.selectedIndex]));
  against.addEventListener("change", () => {
    wanted = listed[against.selectedIndex];
    compare();
    if (viewOf(chosen)) viewer.show(viewOf(chosen));
    marks[0](chosen, wanted);
  });
  choose(listed[armAsked - 1] ?? listed[0]);
  if (jobAsked) byId("arm-card").scrollIntoView({ block: "nearest" });
}

start();
