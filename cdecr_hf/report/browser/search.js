// Search: every word and "quoted phrase" must occur, whatever its case, accents, quotation marks and dashes.

// What Unicode does not take apart into a plain letter and an accent.
const PLAIN = {
  "'": "‘’‚‛ʼ′", '"': "“”„‟«»", "-": "‐‑‒–—−", "": "\u00ad\u200b",
  l: "ł", o: "ø", d: "đð", h: "ħ", i: "ı", ss: "ß", ae: "æ", oe: "œ", th: "þ", σ: "ς",
};
const foldedCharacters = new Map(Object.entries(PLAIN).flatMap(([plain, forms]) => [...forms].map((form) => [form, plain])));

function foldCharacter(character) {
  if (!foldedCharacters.has(character)) {
    const bare = character.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
    foldedCharacters.set(character, [...bare].map((part) => foldedCharacters.get(part) ?? part).join(""));
  }
  return foldedCharacters.get(character);
}
const fold = (text) => text.replace(/[^\0-\x7f]/gu, foldCharacter).toLowerCase();

// A pattern for each word or phrase, to be tried on folded text.
function searchTerms(query) {
  const terms = [...fold(query).matchAll(/"([^"]*)"?|[^\s"]+/g)].map(([word, phrase]) => (phrase ?? word).trim());
  const pattern = (term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  return terms.filter(Boolean).map((term) => new RegExp(pattern(term), "g"));
}
const holds = (folded, terms) => terms.every((term) => folded.search(term) >= 0);

function articleMatches(article, terms) {
  const written = () => article.mentions.flatMap(({ summary, event }) => [summary, event.isDescribed && event.label]).filter(Boolean);
  article.folded ??= fold([article.id, article.source, article.headline, article.text, ...new Set(written())].join("\n"));
  return holds(article.folded, terms);
}

const passageMatches = ({ article, left, right, summary }, terms) => holds(fold(`${article.text.slice(left, right)}\n${summary ?? ""}`), terms);

// Where the terms occur in `text`, as sorted [start, end] pairs that do not overlap.
function hitsIn(text, terms) {
  if (!terms.length) return [];
  const folded = fold(text);
  const found = terms.flatMap((term) => [...folded.matchAll(term)].map((hit) => [hit.index, hit.index + hit[0].length]));
  if (!found.length) return [];
  // Folding changes lengths, so each folded character is traced back to where it came from.
  const origins = [];
  let position = 0;
  for (const character of text) {
    for (let n = foldCharacter(character).length; n > 0; n--) origins.push(position);
    position += character.length;
  }
  origins.push(position);
  const hits = [];
  for (const [start, end] of found.sort((a, b) => a[0] - b[0])) {
    const [last, stop] = [hits.at(-1), Math.max(origins[end], origins[end - 1] + 1)];
    if (last && origins[start] <= last[1]) last[1] = Math.max(last[1], stop);
    else hits.push([origins[start], stop]);
  }
  return hits;
}

// Returns a function that gives one stretch of `text` after another, with the hits marked.
function highlighter(text, terms) {
  const waiting = hitsIn(text, terms).reverse();
  // Markup leaves runs of blank lines behind.
  const stretch = (start, end) => text.slice(start, end).replace(/\n\s+/g, (gap) => (gap.includes("\n", 1) ? "\n\n" : "\n"));
  return (start, end) => {
    const nodes = [];
    while (start < end) {
      while (waiting.at(-1)?.[1] <= start) waiting.pop();
      const [hitStart, hitEnd] = waiting.at(-1) ?? [end, end];
      const isHit = hitStart <= start;
      const stop = Math.min(end, isHit ? hitEnd : hitStart);
      nodes.push(isHit ? element("mark", {}, stretch(start, stop)) : stretch(start, stop));
      start = stop;
    }
    return nodes;
  };
}
const highlighted = (text, terms) => highlighter(text, terms)(0, text.length);

const [SNIPPET_BEFORE, SNIPPET_AFTER] = [50, 90];

// The words around an article's first hit below its headline.
function snippet(article, terms) {
  const body = article.text?.slice(article.body) ?? "";
  const [hit] = hitsIn(body, terms);
  if (!hit) return null;
  const [left, right] = [hit[0] - SNIPPET_BEFORE, hit[1] + SNIPPET_AFTER];
  const before = left > 0 ? `…${body.slice(left, hit[0]).replace(/^\S*\s/, "")}` : body.slice(0, hit[0]);
  const after = right < body.length ? `${body.slice(hit[1], right).replace(/\s\S*$/, "")}…` : body.slice(hit[1]);
  return element("p", { className: "snippet", dir: "auto" }, highlighted(before + body.slice(...hit) + after, terms));
}
