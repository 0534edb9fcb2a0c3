"""The whole job behind one object: detect, encode, retrieve, score pairs, cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from cdecr_hf.documents import Document, as_documents
from cdecr_hf.documents.prose import as_prose
from cdecr_hf.documents.spool import Spool
from cdecr_hf.hub import repository
from cdecr_hf.linking import Links, MentionTable, Rules, Scorer, link
from cdecr_hf.linking.networks import checkpoint_scorer
from cdecr_hf.linking.window import check_window, neighbours_within
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.networks import Networks
from cdecr_hf.models.tokens import PlainTokenizer
from cdecr_hf.models.windows import Windower
from cdecr_hf.resolve.chunks import OnDemand, read_in_chunks
from cdecr_hf.resolve.encoding import MentionEncoder
from cdecr_hf.resolve.events import Result
from cdecr_hf.resolve.labelling import labelled
from cdecr_hf.resolve.loading import load_export
from cdecr_hf.resolve.mentions import as_read, with_mentions
from cdecr_hf.resolve.repeats import Repeats
from cdecr_hf.resolve.reviewing import review_for
from cdecr_hf.review import Reviewer
from cdecr_hf.stories import originals, with_stories

if TYPE_CHECKING:
    import torch

    from cdecr_hf.models import CdecrModel

CHUNK_CHARACTERS = 400_000
# The settings of an export that are not copied into the model's configuration.
FIXED_SETTINGS = ("cross_encoder_config", "shares_windows")


class Resolver:
    """Finds which mentions, across documents, tell of the same event.

    >>> result = Resolver.from_pretrained().resolve(["First article ...", "Second article ..."])  # doctest: +SKIP
    """

    _checkpoint: tuple[str | Path, dict[str, Any]]
    _signature: dict[str, Any] | None

    def __init__(
        self, model: "CdecrModel", tokenizer: Any, precision: str | None = None, scorer: Scorer | None = None
    ) -> None:
        self._loaded, self._signature = (model.eval(), tokenizer), None
        self._use(_torch_models().networks_of(model, precision), PlainTokenizer.of(tokenizer), scorer)

    def _use(self, networks: Networks, tokenizer: PlainTokenizer, scorer: Scorer | None) -> None:
        self.networks, self.precision = networks, networks.precision
        self.encoder = MentionEncoder(networks, tokenizer)
        self.scorer = scorer or checkpoint_scorer(networks, tokenizer)

    @classmethod
    def from_pretrained(
        cls,
        name: str | Path = "fast",
        *,
        device: "str | torch.device | None" = None,
        precision: str | None = None,
        backbone: str | None = None,
        scorer: Scorer | None = None,
        **hub: Any,
    ) -> "Resolver":
        """Load a shipped checkpoint, a folder or a Hub repository; onto a GPU if there is one.

        Args:
            precision: "fp32", "bf16" or "int8"; by default the fastest that the device and checkpoint allow.
            backbone: A folder that holds an adapter's backbone, for a machine that cannot reach the Hub.
            scorer: What gives a pair its probability, in place of the checkpoint's linker and cross-encoder.
            hub: `revision`, `token`, `cache_dir` and the like.
        """
        options = hub | {"backbone": backbone}
        if (export := load_export(name, device, precision, options)) is None:
            model, tokenizer = _torch_models().load(name, device, **options)
            return cls(model, tokenizer, precision, scorer)
        resolver = cls.__new__(cls)
        resolver._checkpoint, resolver._signature = (name, options), export.signature
        resolver._use(export.networks, export.tokenizer, scorer)
        return resolver

    @property
    def config(self) -> Any:
        return self.networks.config

    @property
    def model(self) -> "CdecrModel":
        return self._loaded[0]

    @property
    def tokenizer(self) -> Any:
        return self._loaded[1]

    @cached_property
    def _loaded(self) -> tuple["CdecrModel", Any]:
        """A resolver that runs an export loads these only if asked. They take over any changes to its settings."""
        name, options = self._checkpoint
        model, tokenizer = _torch_models().load(name, **options)
        model.config.update({key: value for key, value in vars(self.config).items() if key not in FIXED_SETTINGS})
        self.networks.config = model.config
        return model, tokenizer

    def signature(self) -> dict[str, Any]:
        """What tells this model from others, whatever the device, the precision and the clustering settings."""
        return self._signature or _torch_models().signature_of(self.model, self.tokenizer)

    def save_pretrained(self, folder: str | Path, *, repo_id: str | None = None) -> None:
        """Save a checkpoint with full weights, which needs no download to load."""
        _torch_models().save(self.model, self.tokenizer, Path(folder), str(repo_id or Path(folder).name))

    def push_to_hub(
        self, repo_id: str, *, private: bool = True, token: str | None = None, revision: str | None = None
    ) -> str:
        """Publish the checkpoint with a generated model card, in one commit. Returns the repository's address."""
        with repository(repo_id, "model", private=private, token=token) as (api, repo), TemporaryDirectory() as folder:
            if revision:
                api.create_branch(repo.repo_id, branch=revision, exist_ok=True)
            self.save_pretrained(folder, repo_id=repo.repo_id)
            api.upload_folder(repo_id=repo.repo_id, folder_path=folder, revision=revision)
        return str(repo)

    def resolve(
        self,
        documents: Iterable[Any],
        *,
        reviewer: Reviewer | None = None,
        summaries: bool = True,
        window_days: int | None = None,
        progress: bool = True,
        **columns: Any,
    ) -> Result:
        """Resolve strings, dicts, `Document`s or a `datasets.Dataset`. Mentions are detected where none are given.

        Args:
            reviewer: Has an LLM review each story's events.
            summaries: Whether to read the summaries that mentions have.
            window_days: Compare only mentions whose documents are dated at most this many days apart.
            columns: `text_column` and the other options of `as_documents`.
        """
        checked = list(as_documents(documents, check=self.check, **columns))
        options: dict[str, Any] = {"summaries": summaries, "window_days": window_days, "progress": progress}
        if reviewer is None:
            return Result(self.label(checked, **options))
        reviewed = review_for(self, reviewer, checked, **options)
        return Result(reviewed.documents, reviewed)

    def check(self, document: Document) -> None:
        """Refuse a document with a mention that is longer than the model reads."""
        self.encoder.windower.check(document)
        if self.config.cross_encoder_config:
            self._pair_windower.check(document)

    def detect(self, documents: Iterable[Any], *, progress: bool = True) -> list[Document]:
        """The documents, with detected mentions in those that had no `mentions`."""
        found = list(as_documents(documents))
        raw = [index for index, document in enumerate(found) if document.mentions is None]
        unread = [found[index] for index in raw]
        order, chunks = read_in_chunks(self.encoder, unread, CHUNK_CHARACTERS, lambda done, _: done, progress=progress)
        for position, marked in zip(order, chain.from_iterable(chunks), strict=True):
            spans = [(mention.start, mention.end) for mention in marked.mentions or ()]
            found[raw[position]] = with_mentions(found[raw[position]], spans)
        return found

    def label(
        self,
        documents: Sequence[Document],
        *,
        summaries: bool = True,
        window_days: int | None = None,
        progress: bool = True,
    ) -> Iterator[Document]:
        """Resolve checked documents and stream them back in order. They are read by position and never all held."""
        check_window(window_days)
        copied = originals(documents)
        repeats = Repeats(documents, copied, window_days)
        order, table = self.encode(repeats, summaries=summaries, progress=progress)
        links = self.cluster(table, window_days=window_days, progress=progress)
        resolved = labelled(repeats, order, table, links, self.config)
        return with_stories(resolved if isinstance(documents, Spool) else list(resolved), copied)

    def doubtful(
        self, documents: Iterable[Any], share: float, *, summaries: bool = True, progress: bool = True
    ) -> set[tuple[str, str]]:
        """Document and mention id of the mentions that a summary would help most: at most `share` of all mentions,
        and none that has one. It is what `Summarizer.summarize` takes as `only`."""
        marked = self.detect(documents, progress=progress)
        order, table = self.encode(marked, summaries=summaries, progress=progress)
        rows = [(marked[index].id, m) for index in order for m in as_read(marked[index], summaries).mentions or ()]
        ranked = np.argsort(-self.cluster(table, progress=progress).doubt(), kind="stable")
        in_titles = {(document.id, mention.id) for document in marked for mention in document.title_mentions}
        chosen = [(rows[n][0], rows[n][1].id) for n in ranked if not rows[n][1].summary]
        return set([key for key in chosen if key not in in_titles][: int(share * (len(rows) - len(in_titles)))])

    def encode(
        self, documents: Sequence[Document], *, summaries: bool = True, progress: bool = False
    ) -> tuple[list[int], MentionTable]:
        """The documents' positions in the order that the table has them, and the table.

        That order comes from their content, and each one's mentions are in the order of their spans, so neither
        ids nor the order of the input can reach a prediction.
        """

        def bare_table(marked: list[Document], vectors: np.ndarray) -> MentionTable:
            return replace(self.table_of(marked, vectors), documents=())

        order, parts = read_in_chunks(self.encoder, documents, CHUNK_CHARACTERS, bare_table, summaries, progress)
        return order, MentionTable.join(parts, OnDemand(lambda n: as_read(documents[n], summaries=True), order))

    def table_of(self, documents: Sequence[Document], vectors: np.ndarray) -> MentionTable:
        """The table of documents that have been encoded already."""
        visible = [as_prose(document) for document in documents]
        return MentionTable(
            documents=documents,
            counts=np.array([len(document.mentions or ()) for document in documents], np.int64),
            spans=np.array([(m.start, m.end) for d in documents for m in d.mentions or ()], np.int32).reshape(-1, 2),
            vectors=vectors,
            view_size=self.config.view_size,
            evidence=None if (idf := self.networks.idf) is None else Evidence.of(visible, idf),
            places=self._pair_windower.places(visible) if self.config.cross_encoder_config else [],
        )

    def cluster(self, table: MentionTable, *, window_days: int | None = None, progress: bool = False) -> Links:
        """Link a table's mentions with the checkpoint's settings."""
        candidates = neighbours_within(table, self.config, window_days, len(table))
        return link(candidates, self.scorer, Rules.of(self.config), progress=progress)

    @cached_property
    def _pair_windower(self) -> Windower:
        return Windower(self.encoder.windower.tokenizer, self.config.cross_encoder_config)


def _torch_models() -> Any:
    return import_module("cdecr_hf.resolve.torch_models")
