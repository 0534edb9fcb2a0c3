// One article, with all its mentions.

// `covering` are the mentions at these words, the shortest first. Where they overlap, each click goes on to the next.
function mentionLink(words, covering) {
  const place = covering.indexOf(view.mention);
  const mention = covering[(place + 1) % covering.length];
  const { article, event } = mention;
  const link = linkTo(place < 0 ? null : view.mention, { story: article.story, event, mention, pane: "event" }, "", words);
  const isShared = ({ event: { mentions } }) => mentions[0].article !== mentions.at(-1).article;
  link.classList.toggle("shared", covering.some(isShared));
  link.classList.toggle("same", covering.some((other) => other.event === (view.mention?.event ?? view.event)));
  link.title = covering.map((other) => other.event.label).join("\n");
  return link;
}

// The headline's nodes and the body's. Mentions may nest or overlap, so the text is cut wherever one starts or ends.
function markedText({ text, body, mentions }) {
  const stretch = highlighter(text, view.terms);
  const waiting = [...mentions].sort((a, b) => b.start - a.start);
  const cuts = [...new Set([0, body, ...mentions.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  const [headline, rest] = [[], []];
  let covering = [];
  cuts.forEach((cut, n) => {
    while (waiting.at(-1)?.start === cut) covering.push(waiting.pop());
    covering = covering.filter(({ end }) => end > cut).sort((a, b) => a.end - a.start - (b.end - b.start));
    const end = cuts[n + 1] ?? text.length;
    const blank = cut === body && !covering.length ? text.slice(cut, end).match(/^\s*/)[0].length : 0;
    const words = stretch(cut + blank, end);
    (cut < body ? headline : rest).push(covering.length ? mentionLink(words, covering) : words);
  });
  return [headline, rest];
}

function drawArticle({ story, event, article }) {
  const hasText = article.text !== undefined;
  const [headline, rest] = hasText ? markedText(article) : [[], []];
  const legend = hasText
    ? article.mentions.length && "Click a mention to see its event. A solid line marks those that other articles tell of too."
    : "The text is left out, because it tells of none of the events that were chosen for this report.";
  return [
    toolbar(backLink(event ? "Passages" : "Story", { story, event })),
    element("h2", { dir: "auto", className: "marked" }, headline.length ? headline : withHits(article.headline)),
    byline(article),
    element("div", { className: "text marked", dir: "auto" }, rest),
    element("div", { className: "hint" }, legend && quiet(legend), quiet(`Article id: ${article.id}`)),
  ];
}
