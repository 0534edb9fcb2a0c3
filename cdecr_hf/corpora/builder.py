"""The `datasets` builders behind the loading script."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import datasets

from cdecr_hf.corpora.configs import CONFIGS, SPLITS
from cdecr_hf.corpora.parts import MissingSplitError, Part, Supplier
from cdecr_hf.corpora.rows import features_of, to_row
from cdecr_hf.corpora.sources import Sources
from cdecr_hf.documents import InputError

logger = logging.getLogger(__name__)

# Part of the cache's path: raise it when a reader's output changes.
VERSION = datasets.Version("1.0.0")


class DocumentsBuilder(datasets.GeneratorBasedBuilder):
    """One row a document. Once prepared, `parts` has the splits that were built, and `missing` why others were not."""

    VERSION = VERSION

    def __init__(self, config_name: str, supplier: Supplier, **kwargs: Any) -> None:
        self.supplier = supplier
        self.parts: dict[str, Part] = {}
        self.missing: dict[str, str] = {}
        # `datasets` caches by this id, so changed sources must change it.
        config_id = f"{config_name}-{supplier.fingerprint}"
        super().__init__(dataset_name="cdecr", config_name=config_name, config_id=config_id, **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(description="News articles whose event mentions are clustered across documents.")

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        for split in SPLITS:
            try:
                self.parts[split] = self.supplier.part(self.config.name, split)
            except MissingSplitError as error:
                self.missing[split] = str(error)
        if not self.parts:
            reasons = "; ".join(f"{split}: {reason}" for split, reason in self.missing.items())
            raise InputError(f"no split of {self.config.name} can be built ({reasons})")
        for split, reason in self.missing.items():
            logger.warning("%s gets no %s split: %s", self.config.name, split, reason)
        self.info.features = features_of([document for part in self.parts.values() for document in part.documents])
        return [datasets.SplitGenerator(split, {"split": split}) for split in self.parts]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, document in enumerate(self.parts[split].documents):
            yield number, to_row(document, self.info.features)


class CorporaBuilder(DocumentsBuilder):
    """The published configs, from local `sources` or else from the publishers."""

    BUILDER_CONFIGS: ClassVar = [datasets.BuilderConfig(name=name, version=VERSION) for name in CONFIGS]

    def __init__(self, config_name: str, sources: Sources | Iterable[str | Path] = (), **kwargs: Any) -> None:
        super().__init__(config_name, sources if isinstance(sources, Sources) else Sources(sources), **kwargs)
