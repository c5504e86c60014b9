// The page's data, and the only two ways by which text reaches the screen.

const data = JSON.parse(document.getElementById("data").textContent);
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
  row.addEventListener("keydown", (event) => event.key === "Enter" && choose());
  return row;
}
