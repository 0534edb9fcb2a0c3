// The address holds the whole view. It names things by their ids, and a mention by its place in its article, so that
// it means the same in a report that is made again.

const FILTERS = ["search", "from", "to"];

// `fields` are the address's own. `missing` says what it names that the report lacks.
let view;

function addressOf(fields) {
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

// An address that opens these, under the present search and period.
function addressFor({ story, event, mention, article = mention?.article, pane }) {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, view[name]]));
  return addressOf({ story: story?.id, event: event?.id, article: article?.id, words: mention && placeOf(mention), pane, ...filters });
}
const placeOf = ({ start, end }) => `${start}-${end}`;

function readAddress() {
  const fields = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const day = (text) => (/^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) ? text : "");
  const search = fields.search ?? "";
  const filters = { fields, search, terms: searchTerms(search), from: day(fields.from), to: day(fields.to) };
  const lacking = (what) => ({ ...filters, missing: `${what} is not in this report.`, pane: "story" });
  if (fields.mention) return lacking("The mention that this link names");

  const article = articlesById.get(fields.article);
  if (fields.article && !article) return lacking(`The article “${fields.article}”`);
  const there = article?.mentions.filter((mention) => placeOf(mention) === fields.words) ?? [];
  const mention = there.find(({ event }) => event.id === fields.event) ?? there[0];
  if (fields.words && !mention) return lacking("The mention that this link names");

  // Another run may number events and stories anew, so the mention and the article decide.
  const event = fields.event && (mention?.event ?? withId(events, fields.event));
  if (fields.event && !event) return lacking(`The event “${fields.event}”`);
  const named = withId(stories, fields.story);
  const keepsNamed = event && named?.events.includes(event);
  const story = keepsNamed ? named : article?.story ?? (event ? event.mentions[0].article.story : named);
  if (fields.story && !story) return lacking(`The story “${fields.story}”`);

  const innermost = article ? "article" : event ? "event" : story ? "story" : "list";
  return { ...filters, story, event, article, mention, pane: event && fields.pane === "event" ? "event" : innermost };
}
