// Copying, downloading and printing: always the whole of a pane, however little of it is drawn.

const STATUS_MILLISECONDS = 3000;
const BETWEEN_NAMES = " | ";
const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read UTF-8.

// Text that a spreadsheet shows, and does not run as a formula.
const inert = (text) => (/^[\t\r]|^\s*[=+\-@]/.test(text) ? `'${text}` : text);

function csv(rows) {
  const cell = (value) => (typeof value === "number" ? value : `"${inert(value ?? "").replaceAll('"', '""')}"`);
  return rows.map((row) => `${row.map(cell).join(",")}\r\n`);
}

function download(name, rows) {
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...csv(rows)], { type: "text/csv" }));
  element("a", { href, download: `${name.replace(/[^\w-]+/g, "_")}.csv` }).click();
}

// navigator.clipboard would not serve a report that is shared over plain HTTP.
function copy(lines) {
  const value = lines.flat(Infinity).filter((line) => typeof line === "string").map((line) => inert(oneLine(line))).join("\n");
  const [focused, field] = [document.activeElement, element("textarea", { value, readOnly: true, className: "unseen" })];
  document.body.append(field);
  field.select();
  byId("status").textContent = document.execCommand("copy") ? "Copied" : "The browser refused to copy";
  field.remove();
  focused.focus();
  setTimeout(() => byId("status").replaceChildren(), STATUS_MILLISECONDS);
}

// `lines` and `rows` are functions, called only on a click.
function exportButtons(pane, name, lines, rows) {
  return [
    button("Copy", () => copy(lines())),
    button("CSV", () => download(name, rows())),
    button("Print", () => {
      startPrinting([pane]);
      print();
    }),
  ];
}

const periodLine = () => (view.from || view.to ? `Only ${daysText(view.from, view.to)}` : null);

function tellersLine(told, outlets) {
  const silent = silentOutlets(outlets, told);
  return `Told by ${tellerNames(told).join(", ")}.${silent.length ? ` Not found in ${silent.join(", ")}.` : ""}`;
}

const articleLine = ({ outlet, day, isCopy, url }) => facts(outlet, day && dayText(day), isCopy && "copy", url);

// How much of each list was drawn before printing began.
let drawnBeforePrinting = null;

function startPrinting(panes) {
  if (drawnBeforePrinting) return;
  drawnBeforePrinting = new Map();
  for (const pane of panes.map(byId)) {
    pane.classList.add("printed");
    for (const list of pane.querySelectorAll(".paged")) {
      drawnBeforePrinting.set(list, list.drawn);
      list.drawUpTo(Infinity);
    }
  }
}

function stopPrinting() {
  for (const [list, drawn] of drawnBeforePrinting ?? []) list.drawOnly(drawn);
  for (const pane of document.querySelectorAll(".printed")) pane.classList.remove("printed");
  drawnBeforePrinting = null;
}
