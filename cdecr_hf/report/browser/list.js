// The list of stories.

const LISTED_OUTLETS = 3;

// The stories under the search and the period, with the counts of that period.
function findStories() {
  const { terms, search } = view;
  const id = search.trim();
  const named = new Set(id && withId(events, id)?.mentions.map(({ article }) => article.story));
  const found = [];
  for (const story of stories) {
    const shown = story.articles.filter((article) => within(article, view));
    if (!shown.length) continue;
    const matching = terms.length ? shown.filter((article) => articleMatches(article, terms)) : [];
    const leads = !terms.length || story.id === id || named.has(story) || holds(fold(story.headline), terms);
    if (leads || matching.length) found.push({ story, shown, matching, leads, covered: coverage(shown) });
  }
  return found.sort((a, b) => (
    b.leads - a.leads || b.matching.length - a.matching.length || b.covered.breadth - a.covered.breadth || b.covered.reports - a.covered.reports
  ));
}

function keyLabels({ story, shown }) {
  const isTold = (event) => shown.some((article) => article.mentions.some((mention) => mention.event === event));
  return story.keyEvents.filter(isTold).map((event) => labelIn(story, event));
}

function storyRow(entry) {
  const { story, covered, matching } = entry;
  const row = linkTo(
    story, { story }, "row",
    element("p", { className: "headline" }, withHits(story.headline)),
    quiet(joined(coverageFacts(covered).map((fact) => fact && element("span", { className: "fact" }, fact)), " · ")),
    covered.outlets.length && quiet(withHits(joined(firstFew(covered.outlets.map(shortName), LISTED_OUTLETS), ", ").join(""))),
    matching.length && snippet(matching[0], view.terms),
    element("ul", { className: "only-printed" }, keyLabels(entry).map((text) => element("li", {}, text))),
  );
  row.tabIndex = -1;
  return row;
}

function drawList(found) {
  const lines = () => [periodLine(), found.map((entry) => [
    entry.story.headline, facts(coverageText(entry.covered), entry.covered.outlets.join(", ")), keyLabels(entry).map((text) => `• ${text}`), "",
  ])];
  const rows = () => [
    ["story", "headline", "outlets", "reports", "copies", "first_date", "last_date", "key_events"],
    ...found.map((entry) => {
      const { outlets, reports, copies, first, last } = entry.covered;
      return [entry.story.id, entry.story.headline, outlets.join(BETWEEN_NAMES), reports, copies, first, last, keyLabels(entry).join(BETWEEN_NAMES)];
    }),
  ];
  const number = count(found.length, "story", "stories") + (view.terms.length ? ` with ${view.search.trim()}` : "");
  const holder = element("div", { id: "rows" });
  const list = paged(found, storyRow, { holder, itemOf: (entry) => entry.story });
  oneTabStop(holder);
  return [
    periodNotice(),
    toolbar(element("p", { id: "found", className: "quiet", role: "status" }, number), exportButtons("list", "stories", lines, rows)),
    element("p", { className: "keys quiet" }, "↑ and ↓ move through the stories"),
    list,
  ];
}
