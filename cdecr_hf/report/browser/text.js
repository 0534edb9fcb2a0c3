// Elements and wording. Users' text enters the page only as text nodes.

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const NUMBERS = new Intl.NumberFormat("en");

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}
const quiet = (...children) => element("p", { className: "quiet" }, children);

const count = (number, noun, plural = `${noun}s`) => `${NUMBERS.format(number)} ${number === 1 ? noun : plural}`;
const facts = (...parts) => parts.filter(Boolean).join(" · ");
const oneLine = (text) => text.replace(/\s+/g, " ");
const compare = (a, b) => (a > b) - (a < b);

// `items`, with `between` in each gap.
const joined = (items, between) => items.filter(Boolean).flatMap((item, n) => (n ? [between, item] : [item]));
const firstFew = (items, most) => [...items.slice(0, most), items.length > most && `${NUMBERS.format(items.length - most)}\u00a0more`];

function dayText(day) {
  const [year, month, date] = day.split("-");
  return `${Number(date)} ${MONTHS[month - 1]} ${year}`;
}

// Such as "12 – 14 Mar 2024". Either end may be open.
function daysText(first, last) {
  if (!first || !last) return first ? `from ${dayText(first)}` : last ? `until ${dayText(last)}` : "";
  if (first === last) return dayText(first);
  const shares = (characters) => last.startsWith(first.slice(0, characters));
  const parts = shares("YYYY-MM".length) ? 1 : shares("YYYY".length) ? 2 : 3;
  return `${dayText(first).split(" ").slice(0, parts).join(" ")} – ${dayText(last)}`;
}
