"""Sending requests concurrently, and storing each reply as it arrives."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from cdecr_hf.summarize.client import LLMError, NotSent, Unanswered
from cdecr_hf.summarize.ledger import Ledger, Request, Standing
from cdecr_hf.summarize.questions import Article

log = logging.getLogger(__name__)

OVER_LIMIT = "not asked within the limit of requests"


def ask_live(
    ledger: Ledger,
    articles: Iterable[Article],
    finish: Callable[[Article, Standing], None],
    *,
    concurrency: int,
    in_batches: Collection[str],
) -> None:
    """Take each article through its steps, one soon after the other, and hand it to `finish`."""
    running: dict[Future[None], Article] = {}
    outstanding: Counter[Article] = Counter()

    def advance(article: Article) -> None:
        standing = ledger.standing(article)
        for request in ledger.requests(article, standing):
            if any(key in in_batches for key in request.ticket.keys):
                raise LLMError("an earlier run left these mentions in a batch; collect it by running with --batch")
            running[pool.submit(_ask, ledger, request)] = article
            outstanding[article] += 1
        if not standing.open:
            del outstanding[article]
            finish(article, standing)

    def collect() -> None:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            future.result()
            article = running.pop(future)
            outstanding[article] -= 1
            if not outstanding[article]:
                advance(article)

    with ThreadPoolExecutor(concurrency) as pool:
        try:
            for article in articles:
                advance(article)
                while len(running) >= concurrency:
                    collect()
            while running:
                collect()
        except KeyboardInterrupt:
            log.info("Stopping once the replies under way, which are paid for, have been stored")
            raise
        finally:
            ledger.client.stopping.set()


def _ask(ledger: Ledger, request: Request) -> None:
    try:
        reply = ledger.client.complete(request.messages)
        ledger.cache.update(ledger.entries(request.ticket, reply))
    except (NotSent, Unanswered) as cause:
        ledger.unanswered.update(dict.fromkeys(request.ticket.keys, str(cause) or OVER_LIMIT))
    except Exception:
        ledger.client.stopping.set()
        raise
