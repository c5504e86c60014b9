// The page's data, and the only two ways by which text reaches the screen.

const everything = JSON.parse(document.getElementById("data").textContent);
// Of several jobs, the page shows the one that its address names, as in #job-2-arm-1.
const [, jobAsked, armAsked] = location.hash.match(/^#job-(\d+)-arm-(\d+)$/) ?? [];
const jobShown = everything.jobs?.[jobAsked - 1] ?? everything.jobs?.[0];
const data = { ...everything, ...jobShown };
const { shared } = data.table;
const viewOf = (row) => data.arms.find((arm) => arm.place === row?.place);
const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const FONT = { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("muted") };

// Children that are strings become text nodes, never markup.
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Plotly reads a subset of HTML in every label, and fills in %{…} in some.
function plotText(text) {
  return text.replace(/[&<>%$]/g, (character) => `&#${character.charCodeAt(0)};`);
}

const numberCell = (text) => element("td", { class: "number" }, text);

function choosableRow(choose, ...cells) {
  const row = element("tr", { tabindex: 0 }, ...cells);
  row.addEventListener("click", choose);
  row.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") choose();
    else if (event.key === "ArrowDown") row.nextElementSibling?.focus();
    else if (event.key === "ArrowUp") row.previousElementSibling?.focus();
    else return;
    event.preventDefault();
  });
  return row;
}

// Plotly claims every touch, so that a swipe could not scroll the page. A tap still reaches it, as a click.
function leaveTouchToBrowser(plot) {
  for (const name of ["touchstart", "touchmove", "touchend"]) {
    plot.addEventListener(name, (event) => event.stopPropagation(), { capture: true, passive: true });
  }
}
