// Keeps the panes in step with the address, and each entry of the browser's history with where its reader was.

const PANES = ["list", "story", "event", "article"];
const TYPING_PAUSE_MILLISECONDS = 150;

// What each pane was last drawn from, and the link in it that last had the focus.
const [drawnFrom, lastFocused] = [{}, {}];
let found;

const filtersOf = () => FILTERS.map((name) => view[name]);
const middlePane = () => (view.event ? "event" : "story");
const listsIn = (pane) => [...byId(pane).querySelectorAll(".paged")];

// Whether `inputs` differ from those of the last call with this name.
function changed(name, inputs) {
  const before = drawnFrom[name];
  drawnFrom[name] = inputs;
  return !before || inputs.some((input, n) => input !== before[n]);
}

function fill(id, nodes) {
  byId(id).replaceChildren(element("div", { className: "content" }, nodes));
}

function drawPanes() {
  const redraw = (pane, inputs, draw) => {
    if (!changed(pane, [...inputs, ...filtersOf()])) return;
    fill(pane === "list" ? "stories" : pane, draw());
    byId(pane).scrollTop = 0;
  };
  redraw("list", [], () => drawList((found = findStories())));
  const { missing, event, article, mention } = view;
  const story = missing ? undefined : view.story ?? found[0]?.story;
  const notice = () => [
    toolbar(backLink("Stories", {})),
    element("p", { className: "missing" }, missing ?? (stories.length ? "No story matches." : "There are no stories to show.")),
  ];
  redraw("story", [story, missing], () => (story ? drawStory(story) : notice()));
  redraw("event", [story, event], () => event && drawEvent(story, event));
  const keptScroll = changed("opened article", [article]) ? 0 : byId("article").scrollTop;
  redraw("article", [story, event, article, mention], () => article && drawArticle(view));
  byId("article").scrollTop = keptScroll;
  return story;
}

function drawFilters() {
  if (changed("overview", filtersOf())) fill("overview", timeline(view.terms.length ? matchingArticles() : articles));
  for (const name of FILTERS) if (byId(name).value !== view[name]) byId(name).value = view[name];
  // A period's link changes the period alone, and its pane outlasts other changes of the address.
  for (const link of document.querySelectorAll("a.to-period")) link.href = addressOf({ ...view.fields, ...link.period });
}
const matchingArticles = () => articles.filter((article) => articleMatches(article, view.terms));

function reveal(pane, node) {
  if (!node) return;
  const [frame, box] = [byId(pane).getBoundingClientRect(), node.getBoundingClientRect()];
  const top = frame.top + (pane === "list" ? 0 : byId(pane).querySelector(".toolbar").offsetHeight);
  if (box.bottom <= top || box.top >= frame.bottom - Math.min(box.height, frame.height / 4)) {
    byId(pane).scrollTop += box.top - frame.top - frame.height / 3;
  }
}

const currentIn = (pane) => [...byId(pane).querySelectorAll("[aria-current]")].find((link) => link.offsetParent);

function markOpen(story) {
  const inStory = view.event ?? (view.mention ? view.mention.event : view.article);
  const open = { list: view.story, story: inStory, event: view.mention };
  for (const [pane, item] of Object.entries(open)) if (item) for (const list of listsIn(pane)) list.reach(item);
  const current = new Set([story, inStory, view.mention].filter(Boolean));
  for (const link of document.querySelectorAll("main a")) link.ariaCurrent = current.has(link.item) ? "true" : null;
  if (currentIn("list")) byId("rows").stopAt(currentIn("list"));
}

function rememberPlace() {
  const placeIn = (pane) => ({ top: byId(pane).scrollTop, drawn: listsIn(pane).map((list) => list.drawn) });
  const isSettled = view.address === location.hash && !drawnBeforePrinting;
  if (isSettled) history.replaceState(Object.fromEntries(PANES.map((pane) => [pane, placeIn(pane)])), "");
}

function focusPane(pane) {
  const known = lastFocused[pane]?.isConnected && lastFocused[pane];
  (currentIn(pane) && pane !== "list" ? currentIn(pane) : known || byId(pane)).focus({ preventScroll: true });
}

function follow() {
  const before = view;
  view = { ...readAddress(), address: location.hash };
  // Hidden panes keep their place, so that going back to one finds it as it was left.
  Object.assign(document.body.dataset, { pane: view.pane, middle: middlePane(), article: Boolean(view.article) });
  const story = drawPanes();
  drawFilters();
  const places = Object.entries(history.state ?? {});
  for (const [pane, { drawn }] of places) listsIn(pane).forEach((list, n) => list.drawUpTo(drawn[n] ?? 0));
  markOpen(story);
  for (const [pane, { top }] of places) byId(pane).scrollTop = top;

  if (view.story) reveal("list", currentIn("list"));
  if (view.mention) reveal(middlePane(), currentIn(middlePane()));
  if (view.article) reveal("article", currentIn("article") ?? (places.length ? null : byId("article").querySelector("mark")));
  document.title = facts(view.event?.label ?? view.story?.headline, document.querySelector("h1").textContent);
  const isTyping = byId("filters").contains(document.activeElement) && document.activeElement.matches("input");
  if (before ? !isTyping || view.address !== typedAddress : view.pane !== "list") focusPane(view.pane);
}

// The address that typing last made. More typing replaces it, so that Back does not go a letter at a time.
let typedAddress;

function typed(fields) {
  rememberPlace();
  history[location.hash === typedAddress ? "replaceState" : "pushState"](null, "", addressOf(fields));
  typedAddress = location.hash;
  follow();
}

function afterPause(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE_MILLISECONDS);
  };
}

const printOpenPanes = () => startPrinting(view.pane === "list" ? ["list", "story"] : [middlePane(), "article"]);
const shownOf = (shown, all, ...nouns) => (shown < all ? `${NUMBERS.format(shown)} of ` : "") + count(all, ...nouns);

byId("totals").textContent = facts(
  shownOf(stories.length, report.allStories, "story", "stories"), shownOf(events.length, report.allEvents, "event"),
  count(articles.length, "article"), report.since && `since ${dayText(report.since)}`,
  report.blocked && `${count(report.blocked, "blocked or empty page")} left out`,
);
byId("dates").hidden = !articles[0]?.day;
byId("skip").onclick = () => byId(middlePane()).focus();
byId("search").oninput = afterPause(() => {
  if (byId("search").value !== view.search) typed({ search: byId("search").value, from: view.from, to: view.to });
});
for (const end of ["from", "to"]) byId(end).onchange = () => typed({ ...view.fields, [end]: byId(end).value });
for (const pane of PANES) {
  byId(pane).addEventListener("scroll", afterPause(rememberPlace));
  byId(pane).addEventListener("focusin", ({ target }) => { lastFocused[pane] = target; });
}
addEventListener("click", rememberPlace, { capture: true });
addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && !target.matches("input")) byId(view.pane).querySelector(".back")?.click();
});
addEventListener("hashchange", follow);
addEventListener("beforeprint", printOpenPanes);
addEventListener("afterprint", stopPrinting);
matchMedia("print").onchange = ({ matches }) => (matches ? printOpenPanes() : stopPrinting());
follow();
