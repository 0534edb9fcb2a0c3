// One story: its events in order of first report, who tells each, and its articles.

// Outlets get a column each, up to MOST_COLUMNS. Beyond that, and where the pane is narrow, they are named in each row.
const [FEW_COLUMNS, MOST_COLUMNS] = [5, 16];
const NAMED_IN_A_ROW = 5;
const [FEW_MATCHES, SHORT_PAGE] = [5, 10];
// A table of up to this many rows shows its key events at a glance.
const FEW_ROWS = 12;

function outletCell(story, outlet, mention) {
  if (!mention) return element("td", { className: "outlet silent", title: `Not found in ${shortName(outlet)}` }, "–");
  const link = linkTo(mention, { story, mention }, "", mention.article.isCopy ? "○" : "●");
  link.title = link.ariaLabel = `${tellerName(mention, shortName)}: ${oneLine(mention.article.text.slice(mention.left, mention.right))}`;
  link.tabIndex = -1; // The event's own link leads to the same passages.
  return element("td", { className: "outlet" }, link);
}

// Events of one clause have much the same label, so the event's own word is set off in it.
function eventLabel({ event, label, mentions }) {
  const stretch = highlighter(label, view.terms);
  const wordings = [mentions, event.mentions].flatMap((some) => some.slice(0, PAGE)).map(({ article, start, end }) => article.text.slice(start, end));
  const blanked = (text) => ` ${text.replace(/[^\p{L}\p{N}]/gu, (character) => " ".repeat(character.length))} `;
  const labelWords = blanked(label);
  const words = !event.isDescribed && wordings.find((wording) => labelWords.includes(blanked(wording)));
  if (!words) return stretch(0, label.length);
  const start = labelWords.indexOf(blanked(words));
  return [stretch(0, start), element("b", {}, stretch(start, start + words.length)), stretch(start + words.length, label.length)];
}

function eventTable({ story, outlets, covered }, rows, page) {
  const columns = outlets.length > 1 && outlets.length <= MOST_COLUMNS ? outlets : [];
  const drawRow = (row, previous) => {
    const { event, first, isKey } = row;
    const told = byOutlet(row.mentions);
    const isNewDay = first.day !== previous?.first.day;
    const day = first.day ? dayText(first.day) : "undated";
    return element(
      "tr", { className: isNewDay ? "new-day" : "" },
      covered.first && element("td", { className: "day quiet" }, isNewDay && day),
      element(
        "th", { scope: "row" },
        linkTo(event, { story, event }, "event", eventLabel(row)), isKey && element("span", { className: "key" }, "key"),
        outlets.length > 1 && [
          element("div", { className: "names" }, whoTells(told, outlets, NAMED_IN_A_ROW)),
          !columns.length && element("p", { className: "quiet only-printed" }, tellersLine(told, outlets)),
        ],
      ),
      columns.map((outlet) => outletCell(story, outlet, told.get(outlet))),
    );
  };
  const legend = facts("● tells it", covered.copies && "○ in a copy", "– not found");
  const head = element(
    "tr", {},
    covered.first && element("th", { className: "day", scope: "col" }, "First report"),
    element("th", { scope: "col" }, "Event", element("span", { className: "legend" }, legend)),
    columns.map((outlet) => element("th", { className: "outlet", scope: "col", title: outlet }, element("span", {}, shortName(outlet)))),
  );
  const holder = element("tbody");
  const className = !columns.length ? "no-columns" : columns.length <= FEW_COLUMNS ? "few-columns" : "many-columns";
  element("table", { className }, element("thead", {}, head), holder);
  return paged(rows, drawRow, { holder, page, itemOf: (row) => row.event });
}

function articleEntry(article, terms = []) {
  const link = linkTo(article, { story: article.story, article }, "headline", withHits(article.headline));
  return element("div", { className: "entry" }, link, byline(article), snippet(article, terms));
}

const tellersNoun = (covered) => (covered.outlets.length ? "outlets" : "reports");

function keyEvents({ story, keyRows, covered }) {
  return element("ol", { className: "key-events" }, keyRows.map((row) => element(
    "li", {}, linkTo(null, { story, event: row.event }, "", eventLabel(row)), " ",
    covered.breadth > 1 && element("span", { className: "quiet share" }, `· ${row.breadth} of ${covered.breadth} ${tellersNoun(covered)}`),
  )));
}

function section(name, title, number, content, note) {
  const heading = element("h3", {}, title, " ", element("span", { className: "quiet" }, facts(NUMBERS.format(number), note)));
  return number && element("section", { className: name }, heading, content);
}

function searchResults(shown) {
  const { terms, search } = view;
  const matching = shown.articles.filter((article) => articleMatches(article, terms));
  const candidates = new Set(matching);
  const [named, others] = [[], []];
  for (const row of shown.rows) {
    if (row.event.id === search.trim() || holds(fold(row.label), terms)) named.push(row);
    else if (row.mentions.some((mention) => candidates.has(mention.article) && passageMatches(mention, terms))) others.push(row);
  }
  const rows = named.concat(others);
  return [
    section("matching-articles", "Articles that match", matching.length, paged(matching, (article) => articleEntry(article, terms), { page: FEW_MATCHES })),
    section("matching-events", "Events that match", rows.length, eventTable(shown, rows, SHORT_PAGE)),
  ];
}

function storyLines({ story, articles, covered, outlets, rows }) {
  const eventLines = (title, chosen) => chosen.length > 0 && ["", title, chosen.map(({ label, first, mentions, isKey }) => [
    `• ${facts(first.day && dayText(first.day), label, isKey && "key event")}`, tellersLine(byOutlet(mentions), outlets),
  ])];
  return [
    story.headline, coverageText(covered), periodLine(),
    eventLines("Main events", rows.filter((row) => row.isMain)),
    "", "Articles", articles.map((article) => `• ${facts(article.headline, articleLine(article))}`),
    eventLines("Other events", rows.filter((row) => !row.isMain)),
  ];
}

function storyTable({ story, outlets, rows }) {
  return [
    ["story", "headline", "cluster", "label", "kind", "first_date", "reports", "told_by", "not_found_in"],
    ...rows.map(({ event, label, first, mentions, isKey, isMain }) => {
      const told = byOutlet(mentions);
      return [
        story.id, story.headline, event.id, label, isKey ? "key" : isMain ? "main" : "other", first.day,
        coverage(articlesOf(mentions)).reports,
        tellerNames(told).join(BETWEEN_NAMES), silentOutlets(outlets, told).join(BETWEEN_NAMES),
      ];
    }),
  ];
}

function drawStory(story) {
  const shown = storyIn(story, view);
  const [main, others] = [true, false].map((isMain) => shown.rows.filter((row) => row.isMain === isMain));
  const mainNote = shown.covered.breadth > 1 && `key, or told by ${shown.leastBreadth} or more ${tellersNoun(shown.covered)}`;
  const tools = exportButtons("story", `story-${story.id}`, () => storyLines(shown), () => storyTable(shown));
  return [
    toolbar(backLink("Stories", {}, "to-list"), tools),
    element("h2", { dir: "auto" }, withHits(story.headline)),
    element("p", { className: "quiet about" }, coverageText(shown.covered)),
    periodNotice(),
    shown.articles.length > SHORT_PAGE && timeline(story.articles),
    !shown.rows.length && quiet(shown.articles.length ? "No events were found in this story." : "This story has no articles in this period."),
    view.terms.length && searchResults(shown),
    main.length > FEW_ROWS && section("key-list", "Key events", shown.keyRows.length, keyEvents(shown)),
    section("main-events", "Main events", main.length, eventTable(shown, main, PAGE), mainNote),
    section("articles", "Articles", shown.articles.length, paged(shown.articles, (article) => articleEntry(article), { page: 2 * SHORT_PAGE })),
    section("other-events", "Other events", others.length, eventTable(shown, others, PAGE)),
  ];
}
