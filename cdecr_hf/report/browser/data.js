// The data that content.py writes, and what follows from it: who told what, and when.

const [CUT_LEFT, CUT_RIGHT] = [1, 2];
const [MINOR, DESCRIBED] = [1, 2];

const report = JSON.parse(byId("data").textContent);
byId("data").remove();

const { stories } = report;
const events = report.events.map(([id, label, flags]) => (
  { id, label, isMinor: Boolean(flags & MINOR), isDescribed: Boolean(flags & DESCRIBED), mentions: [] }
));
delete report.events;

const oldestFirst = (a, b) => compare(a.day ?? "undated", b.day ?? "undated") || a.isCopy - b.isCopy || compare(a.date, b.date);
for (const story of stories) {
  story.events = story.events.map((position) => events[position]);
  story.keyLabels = new Map(story.keyEvents.map(([position, label]) => [events[position], label]));
  story.keyEvents = [...story.keyLabels.keys()];
  for (const article of story.articles) {
    // An article without a source counts as an outlet of its own.
    Object.assign(article, { story, day: article.date?.slice(0, 10), isCopy: article.copyOf !== null, outlet: article.source || article.id });
  }
  story.articles.sort(oldestFirst);
}

const articles = stories.flatMap((story) => story.articles).sort(oldestFirst);
const articlesById = new Map(articles.map((article) => [article.id, article]));
for (const article of articles) {
  article.mentions = (article.mentions ?? []).map(([position, start, length, before, after, cuts, percent, summary]) => {
    const end = start + length;
    const mention = { event: events[position], article, start, end, left: start - before, right: end + after, cuts, percent, summary };
    mention.event.mentions.push(mention);
    return mention;
  });
}

// A story has its own words for a key event that other stories tell too.
const labelIn = (story, event) => story.keyLabels.get(event) ?? event.label;

const withId = (items, id) => items.find((item) => item.id === id);
const articlesOf = (mentions) => [...new Set(mentions.map((mention) => mention.article))];
const within = ({ day }, { from, to }) => (day ? day >= from && (!to || day <= to) : !from && !to);

// What some articles, oldest first, amount to. A copy is not another report.
function coverage(shown) {
  const reports = shown.filter((article) => !article.isCopy);
  const days = shown.map((article) => article.day).filter(Boolean);
  const outlets = [...new Set(reports.map((article) => article.source).filter(Boolean))];
  const breadth = new Set(reports.map((article) => article.outlet)).size;
  return { reports: reports.length, copies: shown.length - reports.length, outlets, breadth, first: days[0], last: days.at(-1) };
}

function coverageFacts({ reports, copies, outlets, first, last }) {
  const from = outlets.length ? ` from ${count(outlets.length, "outlet")}` : "";
  return [count(reports, "report") + from, copies && count(copies, "copy", "copies"), daysText(first, last)];
}
const coverageText = (covered) => facts(...coverageFacts(covered));

// Each outlet's first mention among these, in a report of its own if it has one.
function byOutlet(mentions) {
  const told = new Map();
  for (const mention of mentions) {
    const known = told.get(mention.article.outlet);
    if (!known || (known.article.isCopy && !mention.article.isCopy)) told.set(mention.article.outlet, mention);
  }
  return told;
}

// The outlets of some articles; last come those that only ran a copy.
function outletsOf(shown) {
  const reports = shown.filter((article) => !article.isCopy);
  return [...new Set([...reports, ...shown].map((article) => article.outlet))];
}

// A main event is a key event, or one that this share of its story's outlets tell, and at least two.
const MAIN_SHARE = 1 / 3;

// A story as one period shows it. There is a row for each event, in order of first report.
function storyIn(story, period) {
  const shown = story.articles.filter((article) => within(article, period));
  const rows = new Map(story.events.map((event) => [event, { event, label: labelIn(story, event), mentions: [], first: null }]));
  for (const article of story.articles) {
    for (const mention of article.mentions) {
      const row = rows.get(mention.event);
      row.first ??= article;
      if (within(article, period)) row.mentions.push(mention);
    }
  }
  const told = [...rows.values()].filter((row) => row.mentions.length);
  const covered = coverage(shown);
  const leastBreadth = Math.max(2, Math.ceil(MAIN_SHARE * covered.breadth));
  for (const row of told) {
    const reports = articlesOf(row.mentions).filter((article) => !article.isCopy);
    row.breadth = new Set(reports.map((article) => article.outlet)).size;
    row.isKey = story.keyEvents.includes(row.event);
    row.isMain = row.isKey || (row.breadth >= leastBreadth && !row.event.isMinor);
  }
  const keyRows = story.keyEvents.map((event) => rows.get(event)).filter((row) => row.mentions.length);
  return { story, articles: shown, covered, outlets: outletsOf(shown), rows: told, keyRows, leastBreadth };
}

// Naming every silent outlet for every event would take outlets × events names.
const MOST_SILENT_NAMED = 100;

function silentOutlets(outlets, told) {
  if (outlets.length - told.size > MOST_SILENT_NAMED) return [`the other ${count(outlets.length - told.size, "outlet")}`];
  return outlets.filter((outlet) => !told.has(outlet));
}

// An article without a source goes by its id; or, where that is too long to head a column, by a number.
const ID_CHARACTERS = 30;
const numberedNames = new Map(
  stories.flatMap((story) => story.articles).filter(({ source, id }) => !source && id.length > ID_CHARACTERS)
    .map(({ id }, n) => [id, `Article ${n + 1}`]),
);
const shortName = (outlet) => numberedNames.get(outlet) ?? outlet.replace(/^www\./, "");

// `named` may shorten the outlet's name.
const tellerName = ({ article }, named = String) => named(article.outlet) + (article.isCopy ? " (copy)" : "");
const tellerNames = (told, named) => [...told.values()].map((mention) => tellerName(mention, named));
