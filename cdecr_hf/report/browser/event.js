// One event: its passages in all its articles, oldest first.

function sentence({ article, start, end, left, right, cuts }) {
  const stretch = highlighter(article.text.slice(left, right), view.terms);
  return [
    cuts & CUT_LEFT && "…", stretch(0, start - left),
    element("b", { className: "words" }, stretch(start - left, end - left)),
    stretch(end - left, right - left), cuts & CUT_RIGHT && "…",
  ];
}

function passage(story, mention, previous) {
  const { article, event, percent, summary } = mention;
  const notes = facts(mention.start < article.body && "headline", percent !== null && `${percent}% confidence`);
  const link = linkTo(
    mention, { story, event, mention }, "passage",
    element("p", { className: "sentence" }, sentence(mention), " ", notes && element("span", { className: "note" }, notes)),
    summary && element("p", { className: "summary quiet" }, withHits(summary)),
  );
  const opensArticle = article !== previous?.article;
  const source = opensArticle && element("div", { className: "entry" }, element("h3", { dir: "auto" }, withHits(article.headline)), byline(article));
  return element("div", {}, source, link);
}

function drawEvent(story, event) {
  const label = labelIn(story, event);
  const mentions = event.mentions.filter(({ article }) => within(article, view));
  const shown = articlesOf(mentions);
  const told = byOutlet(mentions);
  // Other stories may tell of the event too.
  const outlets = outletsOf([...story.articles.filter((article) => within(article, view)), ...shown]);
  const about = facts(coverageText(coverage(shown)), count(mentions.length, "mention"), event.isDescribed && "described by an LLM");
  const words = ({ article, left, right }) => oneLine(article.text.slice(left, right)).trim();
  const lines = () => [
    label, about, periodLine(), tellersLine(told, outlets), "",
    mentions.map((mention) => `• ${words(mention)} (${articleLine(mention.article)})`),
  ];
  const rows = () => [
    ["cluster", "label", "document", "headline", "source", "date", "url", "duplicate_of", "words", "sentence"],
    ...mentions.map((mention) => {
      const { id, headline, source, date, url, copyOf, text } = mention.article;
      return [event.id, label, id, headline, source, date, url, copyOf, text.slice(mention.start, mention.end), words(mention)];
    }),
  ];
  return [
    toolbar(backLink(story.headline, { story }), exportButtons("event", `event-${event.id}`, lines, rows)),
    element("h2", { dir: "auto" }, withHits(label)),
    element("p", { className: "quiet about" }, about),
    outlets.length > 1 && mentions.length && whoTells(told, outlets),
    periodNotice(),
    shown.length > SHORT_PAGE && timeline(articlesOf(event.mentions)),
    !mentions.length && quiet("This event has no passages in this period."),
    paged(mentions, (mention, previous) => passage(story, mention, previous)),
  ];
}
