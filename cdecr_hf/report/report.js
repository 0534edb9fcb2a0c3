// Users' text enters the page only as text nodes. Lists are drawn a page at a time, so size costs little.
const PAGE = 50;
const DAY = 86400000;

const byId = (id) => document.getElementById(id);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const facts = (...parts) => parts.filter(Boolean).join(" · ");
const fold = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}
const quiet = (text, tag = "p") => element(tag, { className: "quiet" }, text);

// The data: see content.py.

const { articles, events, allEvents, since } = JSON.parse(byId("data").textContent);
const mentions = [];
for (const article of articles) article.mentions = [];
for (const event of events) {
  event.mentions = event.mentions.map(([position, start, end, left, right, cutLeft, cutRight, percent, summary]) => (
    { event, article: articles[position], start, end, left, right, cutLeft, cutRight, percent, summary }
  ));
  // Oldest first and undated last; the sort is stable, so an article's mentions stay together.
  const day = (mention) => mention.article.day ?? "undated";
  event.mentions.sort((a, b) => (day(a) > day(b)) - (day(a) < day(b)) || (a.article === b.article ? a.start - b.start : 0));
  event.articles = [...new Set(event.mentions.map((mention) => mention.article))];
  for (const mention of event.mentions) {
    mention.link = `#mention=${mentions.push(mention) - 1}`;
    mention.article.mentions.push(mention);
  }
}

// Offsets count code points, but JavaScript's strings count UTF-16 units.
function slice(article, start, end) {
  article.characters ??= /[\ud800-\udfff]/.test(article.text) ? Array.from(article.text) : article.text;
  const part = article.characters.slice(start, end);
  return Array.isArray(part) ? part.join("") : part;
}

function firstLine(article) {
  const [line] = article.text.match(/\S[^\r\n]{0,120}/u) ?? [""];
  return line.length > 120 ? `${line.replace(/\s+\S*$/, "")}…` : line.trim();
}
const headline = (article) => article.title || firstLine(article);

const eventSize = (event) => facts(count(event.articles.length, "article"), count(event.mentions.length, "mention"));

function dateRange(event) {
  const days = event.articles.map((article) => article.day).filter(Boolean);
  return [...new Set([days[0], days.at(-1)])].join(" to ");
}

// Parts that the panes share.

function paged(items, draw) {
  const list = element("div");
  const more = element("button", { className: "more", onclick: () => addPage().focus() });
  let drawn = 0;
  function addPage() {
    const nodes = items.slice(drawn, drawn + PAGE).map((item, n) => draw(item, items[drawn + n - 1]));
    drawn += nodes.length;
    list.append(...nodes);
    more.textContent = `Show more (${(items.length - drawn).toLocaleString("en")} left)`;
    if (drawn < items.length) list.append(more);
    else more.remove();
    markChosen();
    return nodes[0]?.querySelector("a") ?? nodes[0];
  }
  addPage();
  return list;
}

const UNITS = [
  { name: "day", length: 10, step: (date) => date.setTime(date.getTime() + DAY), longest: 92 },
  { name: "month", length: 7, step: (date) => date.setUTCMonth(date.getUTCMonth() + 1, 1), longest: 2500 },
  { name: "year", length: 4, step: (date) => date.setUTCFullYear(date.getUTCFullYear() + 1, 0, 1), longest: Infinity },
];

// A bar for each day, month or year. Clicking one calls `choose` with it ("2024-03"), and again with "".
function timeline(shown, choose) {
  const days = shown.map((article) => article.day).filter(Boolean).sort();
  if (days[0] === days.at(-1)) return "";
  const unit = UNITS.find(({ longest }) => (new Date(days.at(-1)) - new Date(days[0])) / DAY <= longest);
  const periodOf = (day) => day.slice(0, unit.length);
  const [first, last] = [periodOf(days[0]), periodOf(days.at(-1))];
  const sizes = new Map();
  for (const date = new Date(days[0]); !sizes.has(last); unit.step(date)) sizes.set(periodOf(date.toISOString()), 0);
  for (const day of days) sizes.set(periodOf(day), sizes.get(periodOf(day)) + 1);
  const most = Math.max(...sizes.values());
  const bars = element("div", { className: "bars" });
  for (const [period, size] of sizes) {
    // Over a century, which one mistyped date can cause, the gaps would leave no room for the bars.
    if (!size && sizes.size <= 100) bars.append(element("span"));
    if (!size) continue;
    const bar = element("button", { title: `${period}: ${count(size, "article")}`, ariaPressed: "false" }, element("i"));
    bar.firstChild.style.height = `${(100 * size) / most}%`;
    bar.onclick = () => {
      const pressed = bar.ariaPressed === "false";
      for (const other of bars.querySelectorAll("button")) other.ariaPressed = String(pressed && other === bar);
      choose(pressed ? period : "");
    };
    bars.append(bar);
  }
  const caption = [first, `articles a ${unit.name}`, last].map((text) => element("span", {}, text));
  return element("figure", { className: "timeline" }, bars, element("figcaption", { className: "quiet" }, ...caption));
}
const within = (article, period) => (article.day ?? "").startsWith(period);

// The list of events.

let listPeriod = "";

function searchText(event) {
  const passages = event.mentions.flatMap((m) => [slice(m.article, m.left, m.right), m.summary]);
  const sources = event.articles.flatMap((article) => [article.id, headline(article)]);
  return fold([event.id, event.label, ...passages, ...sources].join("\n"));
}

function showEvents() {
  const terms = fold(byId("search").value).split(/\s+/).filter(Boolean);
  const holdsTerms = (text) => terms.every((term) => text.includes(term));
  const [named, others] = [[], []];
  for (const event of events) {
    if (!event.articles.some((article) => within(article, listPeriod))) continue;
    if (!terms.length || holdsTerms(fold(event.label))) named.push(event);
    else if (holdsTerms((event.searchText ??= searchText(event)))) others.push(event);
  }
  const found = named.concat(others);
  const order = terms.length ? "matching labels first" : "most articles first";
  byId("found").textContent = facts(count(found.length, "event"), listPeriod && `in ${listPeriod}`, found.length > 1 && order);
  byId("events").replaceChildren(paged(found, eventRow));
  byId("events").scrollTop = 0;
  markChosen();
}

function eventRow(event) {
  const label = element("p", { className: "label", dir: "auto" }, event.label);
  const href = `#${new URLSearchParams({ event: event.id })}`;
  return element("a", { className: "row", href, event }, label, quiet(facts(eventSize(event), event.articles[0].day)));
}

// One event, in all its articles.

function showEvent(event) {
  const passages = element("div");
  const show = (period) => {
    passages.replaceChildren(paged(event.mentions.filter((mention) => within(mention.article, period)), passage));
    markChosen();
  };
  const heading = element("h2", { dir: "auto" }, event.label);
  const about = quiet(facts(eventSize(event), dateRange(event)));
  byId("event").replaceChildren(heading, about, timeline(event.articles, show), passages);
  byId("event").scrollTop = 0;
  show("");
}

function passage(mention, previous) {
  const { article, start, end, left, right, percent, summary } = mention;
  const sentence = element(
    "p", { className: "sentence", dir: "auto" },
    mention.cutLeft && "…", slice(article, left, start),
    element("mark", {}, slice(article, start, end)),
    slice(article, end, right), mention.cutRight && "…", " ",
    percent !== null && element("span", { className: "confidence" }, `${percent}% confidence`),
  );
  const link = element(
    "a", { className: "passage", href: mention.link, draggable: false, mention },
    sentence, summary && element("p", { className: "summary quiet", dir: "auto" }, summary),
  );
  const opensArticle = article !== previous?.article;
  const source = opensArticle && element("h3", { dir: "auto" }, headline(article), quiet(facts(article.day, article.id), "div"));
  return element("div", {}, source, link);
}

// One article, with all its mentions.

function showArticle(article) {
  const text = element("div", { className: "text", dir: "auto" });
  // Mentions may nest or overlap, so the text is cut wherever one starts or ends.
  const waiting = [...article.mentions].sort((a, b) => b.start - a.start);
  const cuts = [...new Set([0, ...waiting.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  let covering = [];
  cuts.forEach((cut, n) => {
    while (waiting.at(-1)?.start === cut) covering.push(waiting.pop());
    covering = covering.filter(({ end }) => end > cut).sort((a, b) => a.end - a.start - (b.end - b.start));
    const words = slice(article, cut, cuts[n + 1]);
    text.append(covering.length ? articleLink(words, [...covering]) : words);
  });
  const heading = element("h2", { dir: "auto" }, article.title || article.id);
  const legend = "Click a mention to see its event. A solid line marks those that other articles tell of too.";
  byId("article").replaceChildren(
    heading, quiet(facts(article.day, article.title && article.id, count(article.mentions.length, "mention"))),
    text, element("p", { className: "legend quiet" }, legend),
  );
  byId("article").scrollTop = 0;
}

function articleLink(words, covering) {
  const title = covering.map(({ event }) => `${event.label} (${count(event.articles.length, "article")})`).join("\n");
  const className = covering.some(({ event }) => event.articles.length > 1) ? "shared" : "";
  return element("a", { className, title, covering }, words);
}

// The chosen mention decides what every pane shows. It lives in the address, so Back and bookmarks work.

let chosen;

function markChosen() {
  const mark = (node, current) => { node.ariaCurrent = current ? "true" : null; };
  for (const row of document.querySelectorAll(".row")) mark(row, row.event === chosen?.event);
  for (const link of document.querySelectorAll(".passage")) mark(link, link.mention === chosen);
}

function markArticle() {
  for (const link of document.querySelectorAll(".text a")) {
    const place = link.covering.indexOf(chosen);
    link.ariaCurrent = place < 0 ? null : "true";
    link.classList.toggle("same", link.covering.some(({ event }) => event === chosen.event));
    // Where mentions overlap, each click goes on to the next.
    link.href = link.covering[(place + 1) % link.covering.length].link;
  }
}

function follow() {
  const address = new URLSearchParams(location.hash.slice(1));
  const event = events.find(({ id }) => id === address.get("event")) ?? events[0];
  const before = chosen;
  chosen = mentions[Number.parseInt(address.get("mention"))] ?? event.mentions[0];
  if (chosen.event !== before?.event) showEvent(chosen.event);
  if (chosen.article !== before?.article) showArticle(chosen.article);
  markChosen();
  markArticle();
  const [pane, link] = [byId("article"), document.querySelector(".text [aria-current]")];
  const below = link.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (below < 0 || below > pane.clientHeight - 24) pane.scrollTop += below - pane.clientHeight / 3;
  // On a narrow screen the panes lie one under another.
  if (before) byId(chosen.event === before.event && address.has("mention") ? "article" : "event").scrollIntoView({ block: "nearest" });
}

byId("totals").textContent = facts(
  (events.length < allEvents ? `${events.length.toLocaleString("en")} of ` : "") + count(allEvents, "event"),
  count(mentions.length, "mention"), count(articles.length, "article"), since && `since ${since}`,
);
byId("overview").append(timeline(articles, (period) => { listPeriod = period; showEvents(); }));
byId("search").oninput = showEvents;
showEvents();
if (events.length) {
  addEventListener("hashchange", follow);
  follow();
} else {
  byId("event").append(quiet("There are no events to show."));
}
