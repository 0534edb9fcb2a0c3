// Articles over time. A bar is a link to its period, in which the timeline is then drawn more finely.

// So many bars are still wide enough for a finger on the narrowest phone.
const MOST_BARS = 11;
const DAY = 86400000;

const dayNumber = (day) => Date.parse(day) / DAY;
const dayAt = (number) => new Date(number * DAY).toISOString().slice(0, 10);

const daysUnit = (size, name) => ({ name, of: (day) => Math.floor(dayNumber(day) / size), start: (n) => n * size });
// Day 4 after 1 January 1970 was a Monday.
const WEEKS = { name: "week", of: (day) => Math.floor((dayNumber(day) - 4) / 7), start: (n) => n * 7 + 4 };
const monthsUnit = (size, name) => ({
  name,
  of: (day) => Math.floor((day.slice(0, 4) * 12 + (day.slice(5, 7) - 1)) / size),
  start: (n) => new Date(0).setUTCFullYear(0, n * size) / DAY,
});
const UNITS = [
  daysUnit(1, "day"), daysUnit(3, "3 days"), WEEKS, monthsUnit(1, "month"), monthsUnit(3, "quarter"), monthsUnit(12, "year"),
  ...[5, 20, 100, 1000].map((years) => monthsUnit(12 * years, `${years} years`)),
];

// `all` are articles, oldest first.
function timeline(all) {
  // A single day is shown among its neighbours, so that the next one is a click away.
  const isOneDay = view.from && view.from === view.to;
  const isShown = (article) => (isOneDay ? Math.abs(dayNumber(article.day) - dayNumber(view.from)) < MOST_BARS / 2 : within(article, view));
  const days = all.filter((article) => article.day && isShown(article)).map((article) => article.day);
  const [first, last] = [days[0], days.at(-1)];
  if (first === last) return null;
  const unit = UNITS.find(({ of }) => of(last) - of(first) < MOST_BARS);
  const sizes = Array(unit.of(last) - unit.of(first) + 1).fill(0);
  for (const day of days) sizes[unit.of(day) - unit.of(first)] += 1;

  const bars = sizes.map((size, n) => {
    if (!size) return element("span");
    const from = dayAt(Math.max(unit.start(unit.of(first) + n), dayNumber(first)));
    const to = dayAt(Math.min(unit.start(unit.of(first) + n + 1) - 1, dayNumber(last)));
    const isChosen = from === view.from && to === view.to;
    const bar = element("i");
    bar.style.height = `${(100 * size) / Math.max(...sizes)}%`;
    const title = `${daysText(from, to)}: ${count(size, "article")}`;
    const link = isChosen ? periodLink("", "", bar) : periodLink(from, to, bar);
    link.classList.toggle("chosen", isChosen);
    return Object.assign(link, { title, ariaLabel: title });
  });
  const caption = [dayText(first), `articles per ${unit.name}`, dayText(last)].map((text) => element("span", {}, text));
  return element(
    "figure", { className: "timeline" },
    oneTabStop(element("div", { className: "bars" }, bars)), element("figcaption", { className: "quiet" }, caption),
  );
}
