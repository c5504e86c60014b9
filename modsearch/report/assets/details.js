// What every listed arm has, with or without a 3D view: its cautions, its parts, and the commands that take it further.

function cautionList({ cautions }) {
  const withCode = (text) => text.split(/`([^`]+)`/).map((part, k) => (k % 2 ? element("code", {}, part) : part));
  const list = element("ul", {}, ...cautions.map((number) => element("li", {}, ...withCode(shared[number]))));
  return cautions.length ? [element("h3", {}, "Cautions for this arm"), list] : [];
}

function partsTable(row) {
  const currency = shared[row.currency], figures = ["pieces", "mass (kg)", currency ? `cost (${currency})` : "cost"];
  const lines = row.parts.map((number) => shared[number]).map(([part, name, estimated, ...numbers]) => {
    const about = [name, estimated && `estimated: ${estimated}`].filter(Boolean).join("; ");
    const words = element("td", {}, element("span", { class: "ids" }, part), " ", element("span", { class: "hint" }, about));
    return element("tr", {}, words, ...numbers.map(numberCell));
  });
  return [
    element("thead", {}, element("tr", {}, element("th", {}, "part"), ...figures.map((text) => element("th", { class: "number" }, text)))),
    element("tbody", {}, ...lines),
    element("tfoot", {}, element("tr", {}, element("td", {}, "total"), ...row.totals.map(String).map(numberCell))),
  ];
}

const fileStem = (row) => row.name.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "") || "arm";

function offerParts(row) {
  const link = byId("download"), text = row.order.map((number) => shared[number]).join("\r\n");
  // Without the mark, Excel misreads accents.
  const file = new Blob([/[^\0-\x7f]/.test(text) ? "\ufeff" : "", text], { type: "text/csv" });
  URL.revokeObjectURL(link.href);
  Object.assign(link, { href: URL.createObjectURL(file), download: `${fileStem(row)}-parts.csv` });
}

function commandLine(purpose, command) {
  // A line breaks between words, and not at a flag's hyphen.
  const words = command.split(" ").flatMap((word) => [" ", element("span", {}, word)]).slice(1);
  const code = element("code", {}, ...words), button = element("button", { "aria-label": `Copy: ${purpose}` }, "Copy");
  button.addEventListener("click", async () => {
    // A page that is not served securely has no clipboard object, and can only copy a selection.
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
    button.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
  });
  return [element("p", { class: "hint" }, purpose), element("div", { class: "command" }, code, button)];
}

function commands(row) {
  const stem = fileStem(row);
  return [
    ...commandLine("Its model, and the list to order from", `modsearch export ${row.choice} -o ${stem}.urdf --order ${stem}.txt`),
    ...(row.reason ? [] : commandLine("A MuJoCo scene of it in the cell", `modsearch export ${row.choice} --scene -o ${stem}.xml`)),
    ...commandLine("Its forces, stiffness and loads in depth", `modsearch analyze ${row.choice}`),
    ...(row.choice.startsWith("TASK ") ? [element("p", { class: "hint" }, "Put the task's file in place of TASK.")] : []),
  ];
}

function showDetails(row, other) {
  const rows = other ? [row, other] : [row];
  byId("side-by-side").replaceChildren(...moduleTable(rows));
  byId("figures").replaceChildren(...figureTable(rows));
  byId("arm-cautions").replaceChildren(...cautionList(row));
  byId("parts").replaceChildren(...partsTable(row));
  byId("commands").replaceChildren(...commands(row));
  offerParts(row);
}
