"""Cutting a reply into answers, and giving each to its question or to none."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cdecr_hf.documents import Summary
from cdecr_hf.language.replies import BEFORE_NUMBER
from cdecr_hf.summarize.marks import find_anywhere, find_subject, spelling
from cdecr_hf.summarize.questions import single_spaced

# In characters, several times a real answer. A model that writes more is going round in circles.
LONGEST_ANSWER = 4000

_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
_LABEL = re.compile(r"""[*_]{0,3}(?P<quote>['"‘“`]?)[*_]{0,3}\b(?:Elaboration|Paraphrase)[*_]{0,3} ?:(?:[*_]{1,3} )?""")
# The next answer may follow on the same line. Before a line's first label, "Nov. 12." is only a date in the parse.
_FROM_LABEL = re.compile(r"(?:Elaboration|Paraphrase).*")
_RUN_ON = re.compile(r"""(?<=[.'"”]) (?=(?:Question )?\d{1,3}[.:)] [*'"]*(?:Elaboration|Paraphrase|Dependency))""")
_NUMBER = re.compile(
    r"[\s>*_-]{0,8}(?:#{1,6} )?[*_]{0,3}"
    rf"(?:(?:{BEFORE_NUMBER})(\d{{1,3}})\b[.:)]?|[(\[]?(\d{{1,3}})[.:)\]])"
    r"(?![.:]?\d)(?:[*_]{1,3}:?(?= |$))?",
    re.IGNORECASE,
)
# Lines that answer nothing: a parse, a question or its draft repeated, a rule, a code fence.
_ASIDE = re.compile(r"""\W*(?:$|Dependency Pars|Draft\W{0,3}:|.{1,300}?\W in the sentence(?: \(.{1,40}\))?:)|```""")
_REFERS = re.compile(r"(?:^|.*\|)[\s>-]*([^|]{1,300}? refers? to\b.*)")
_QUOTES = {"'": "'", '"': '"', "‘": "’", "“": "”", "`": "`"}


@dataclass(slots=True)
class _Answer:
    number: int | None = None
    text: str = ""
    labelled: bool = False
    quote: str = ""
    open: bool = False


def parse_reply(
    reply: str, asked: Sequence[str], *, complete: bool = True, paraphrase: bool = False
) -> list[Summary | None]:
    """A summary, or None, for each question; `asked` holds the words of the questions' mentions, in order.

    An answer must mark its question's words and bear its number, if it bears any. Only numbers tell questions
    with the same words apart, so those are taken all or none, and only from a reply whose numbering is sound.
    """
    answers = _split(unicodedata.normalize("NFC", reply), paraphrase)
    if not complete:
        answers = answers[:-1]
    find = find_anywhere if paraphrase else find_subject
    asked = [unicodedata.normalize("NFC", words) for words in asked]
    claims: dict[int, set[Summary]] = defaultdict(set)
    numbered, sound = set(), True
    for answer in answers:
        if len(answer.text) > LONGEST_ANSWER:
            continue
        text = _unquoted(answer)
        own = 0 if len(asked) == 1 else (answer.number or 0) - 1
        if 0 <= own < len(asked) and (summary := find(text, asked[own])):
            claims[own].add(summary)
            numbered.add(own)
            continue
        fits = {n: summary for n, words in enumerate(asked) if (summary := find(text, words))}
        if answer.number is not None:
            sound = sound and not fits
        elif len(fits) == 1:
            n, summary = fits.popitem()
            claims[n].add(summary)

    twins = defaultdict(list)
    for n, words in enumerate(asked):
        twins[spelling(words)].append(n)
    summaries: list[Summary | None] = [None] * len(asked)
    for group in twins.values():
        if all(len(claims[n]) == 1 for n in group) and (len(group) == 1 or (sound and numbered.issuperset(group))):
            for n in group:
                summaries[n] = claims[n].pop()
    return summaries


def _split(reply: str, paraphrase: bool) -> list[_Answer]:
    """The reply's answers in order; the last is the one that was being written when the reply ended."""
    reply = _FROM_LABEL.sub(lambda line: _RUN_ON.sub("\n", line[0]), _THINKING.sub("", reply))
    reply = _LABEL.sub(r"\n\g<0>", reply)
    answers, depth = [_Answer()], None
    for line in reply.splitlines():
        indent = len(line) - len(line.lstrip())
        # A number that is indented further than the answer's own belongs to a list inside the answer.
        if (number := _NUMBER.match(line)) and (depth is None or indent <= depth + 1):
            answers.append(_Answer(int(number[1] or number[2])))
            line, depth = line[number.end() :], indent
        answer, label = answers[-1], _LABEL.match(line)
        aside = not label and _ASIDE.match(line)
        bare = None if label or paraphrase or (aside and "|" not in line) else _REFERS.match(line)
        if label:
            if answer.labelled:
                answers.append(answer := _Answer())
            answer.text, answer.quote = line[label.end() :].strip(), label["quote"]
            answer.labelled = answer.open = True
        elif bare:
            if answer.text:
                answers.append(answer := _Answer())
            answer.text, answer.open = bare[1], True
        elif aside:
            answer.open = answer.open and not answer.text
        elif answer.open or (paraphrase and not answer.text):
            answer.text, answer.open = f"{answer.text} {line}", True
    return answers


def _unquoted(answer: _Answer) -> str:
    """The answer's text without quotation marks around the whole of it, or one left over at its end."""
    text = single_spaced(answer.text)
    if answer.quote:
        return text.removesuffix(_QUOTES[answer.quote])
    if text[:1] in _QUOTES and text[-1] == _QUOTES[text[0]] and not re.search(rf"{text[-1]}\W", text[1:-1]):
        return text[1:-1]
    if text.endswith(".'") and len(re.findall(r"(?<!\w)'\w", text)) <= len(re.findall(r"\S'(?!\w)", text[:-1])):
        return text[:-1]
    return text
