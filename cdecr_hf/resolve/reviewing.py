"""A resolver's events, handed to a reviewer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cdecr_hf.documents import Document
from cdecr_hf.documents.spool import Spool
from cdecr_hf.llm import Estimate
from cdecr_hf.review import Reviewed, Reviewer

if TYPE_CHECKING:
    from cdecr_hf.resolve.resolver import Resolver


def review_for(
    resolver: "Resolver", reviewer: Reviewer, documents: Sequence[Document], *, progress: bool, **options: Any
) -> Reviewed:
    """Resolve checked documents, with the `options` of `Resolver.label`, and review them."""
    resolved = Spool(resolver.label(documents, progress=progress, **options))
    return reviewer.review(resolved, detected=_unmarked(documents), progress=progress)


def estimate_review(
    resolver: "Resolver", reviewer: Reviewer, documents: Sequence[Document], **options: Any
) -> Estimate:
    """What `review_for` would send."""
    return reviewer.estimate(Spool(resolver.label(documents, **options)), detected=_unmarked(documents))


def _unmarked(documents: Sequence[Document]) -> set[str]:
    return {document.id for document in documents if document.mentions is None}
