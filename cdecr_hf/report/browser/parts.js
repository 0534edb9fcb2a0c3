// Parts that the panes share.

const PAGE = 50;

const withHits = (text) => highlighted(text, view.terms);
const button = (text, onclick, className = "") => element("button", { onclick, className }, text);

// A link that is marked as current while `item` is open.
const linkTo = (item, target, className, ...children) => (
  element("a", { href: addressFor(target), className, item, dir: "auto", draggable: false }, children)
);

// A long list is drawn a page at a time, so that its length costs little. `holder` takes the drawn items.
function paged(items, draw, { holder = element("div"), page = PAGE, itemOf = (item) => item } = {}) {
  const more = button("", () => {
    const [first] = list.drawUpTo(list.drawn + PAGE);
    (first.matches("a") ? first : first.querySelector("a")).focus();
  }, "more");
  const list = element("div", { className: "paged", drawn: 0 }, holder.closest("table") ?? holder, more);
  list.drawUpTo = (wanted) => {
    const nodes = items.slice(list.drawn, wanted).map((item, n) => draw(item, items[list.drawn + n - 1]));
    for (const node of nodes) holder.append(node);
    list.drawn += nodes.length;
    more.textContent = `Show more (${NUMBERS.format(items.length - list.drawn)} left)`;
    more.hidden = list.drawn === items.length;
    return nodes;
  };
  list.drawOnly = (wanted) => {
    for (; list.drawn > wanted; list.drawn--) holder.lastChild.remove();
    list.drawUpTo(wanted);
  };
  list.reach = (item) => list.drawUpTo(Math.ceil((items.findIndex((other) => itemOf(other) === item) + 1) / page) * page);
  list.drawUpTo(page);
  return list;
}

// Makes the children of `holder` one stop for the Tab key. The arrow keys move among them.
function oneTabStop(holder) {
  const stops = () => [...holder.querySelectorAll("a, button")];
  holder.stopAt = (chosen) => {
    for (const stop of stops()) stop.tabIndex = stop === chosen ? 0 : -1;
  };
  holder.addEventListener("focusin", ({ target }) => holder.stopAt(target));
  holder.addEventListener("keydown", (press) => {
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[press.key];
    if (!step || press.altKey || press.metaKey) return;
    press.preventDefault();
    const all = stops();
    all[all.indexOf(press.target) + step]?.focus();
  });
  holder.stopAt(stops()[0]);
  return holder;
}

// The top of a pane: the way back, and what can be done with the pane.
function toolbar(back, ...tools) {
  return element("div", { className: "toolbar" }, back, tools);
}
const backLink = (text, target, className = "") => element("a", { href: addressFor(target), className: `back ${className}` }, `← ${text}`);

// drawFilters gives it its address.
const periodLink = (from, to, ...children) => element("a", { className: "to-period", period: { from, to } }, children);

function periodNotice() {
  const clear = periodLink("", "", "✕ Show all dates");
  return (view.from || view.to) && element("p", { className: "period" }, `Only ${daysText(view.from, view.to)} `, clear);
}

// The outlet, the time and the link of an article, and whose copy it is.
function byline(article) {
  const { source, date, day, url, copyOf } = article;
  const original = articlesById.get(copyOf);
  const time = date?.slice("YYYY-MM-DDT".length, "YYYY-MM-DDTHH:MM".length);
  return element("p", { className: "byline quiet" }, joined([
    element("b", { dir: "auto" }, withHits(source || shortName(article.id))),
    day && `${dayText(day)}${time && `, ${time}`}`,
    article.isCopy && element("span", { className: "copy" }, `copy of ${shortName(original?.outlet ?? copyOf)}`),
    url && element("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer", className: "source" }, "Original ↗"),
  ], " · "));
}

// "Told by …" and "Not found in …", with at most `most` names each.
function whoTells(told, outlets, most = Infinity) {
  const line = (className, words, names) => names.length && element(
    "p", { className: `quiet ${className}` }, element("b", {}, words), joined(firstFew(names, most), ", "),
  );
  if (told.size === outlets.length && told.size > most) return line("told", "Told by ", [`all ${NUMBERS.format(told.size)}`]);
  return [line("told", "Told by ", tellerNames(told, shortName)), line("silent", "Not found in ", silentOutlets(outlets, told).map(shortName))];
}
