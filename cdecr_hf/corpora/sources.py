"""The published configs' splits, from local copies or else from the publishers."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cdecr_hf.corpora import downloads, ecb_plus, newsroom
from cdecr_hf.corpora.configs import CONFIGS, CORPORA, DATA, SPLITS
from cdecr_hf.corpora.files import File, content_hash, files_in
from cdecr_hf.corpora.parts import MissingSplitError, Part
from cdecr_hf.corpora.pickles import read_pickle
from cdecr_hf.corpora.summaries import Marked, attach, read_summaries, summaries_in
from cdecr_hf.documents import Document, InputError, read_documents

SENTENCES_FILE = "ECBplus_coreference_sentences.csv"
_OUR_NAMES = {
    "ecb+": "ecb_plus",
    "training": "train",
    "dev": "validation",
    "elaboration-entityCoref_date": "summarized",
    "elaboration": "elaborated",
    "paraphrase": "paraphrased",
}
_DOCUMENTS = re.compile(rf"/({'|'.join(CORPORA)})\.({'|'.join(SPLITS)})\.jsonl(?:\.gz)?$")
_XML = re.compile(r"/(\d+_\d+ecb(?:plus)?)\.xml$")
# ECB+ is not taken from the release's pickles, which do not say where the annotation is complete.
_PICKLE = re.compile(r"/(gvc|fcc)/processed/(training|dev|test)_data$")
_SUMMARIES = re.compile(
    r"/(ecb\+|gvc|fcc)/gpt4/(elaboration-entityCoref_date|elaboration|paraphrase)_(training|dev|test)_data\.json$"
)


class Sources:
    """Documents and summaries come each from the first source that has them. With no source, they are downloaded."""

    def __init__(self, sources: Iterable[str | Path] = ()) -> None:
        self._document_files: dict[tuple[str, ...], File] = {}
        self._summary_files: dict[tuple[str, ...], list[File]] = defaultdict(list)
        self._xml_files: dict[str, File] = {}
        self._sentences_file: File | None = None
        self._newsroom = newsroom.Texts()
        self._read: dict[File, list[Document]] = {}

        paths: list[Path] = []
        for source in sources:
            found = [file.path for file in files_in(source) if self._index(file)]
            if not found:
                raise InputError(
                    f"{source}: holds neither ECB+'s files, the paper's release, newsroom's articles, nor document "
                    "files named like gvc.train.jsonl; for documents of your own, use --name"
                )
            paths += dict.fromkeys(found)
        self._to_download = set() if paths else set(downloads.ARCHIVES)
        self.fingerprint = content_hash([*paths, *sorted(DATA.iterdir())])

    def part(self, config: str, split: str) -> Part:
        corpus, kind = CONFIGS[config]
        if corpus == "fiction":
            if not (path := DATA / f"fiction.{split}.jsonl.gz").exists():
                raise MissingSplitError("the corpus has none")
            return Part(list(read_documents(path)))
        if corpus == "newsroom":
            for collection in newsroom.collections_of(split):
                self._download(collection)
            return self._newsroom.part(split)
        documents = self._documents(corpus, split)
        if kind is None:
            return Part(attach(documents, {})[0])
        self._download("release")
        for file in self._summary_files[corpus, kind, split]:
            joined, outcomes = attach(documents, self._summaries(file, corpus), paraphrase=kind == "paraphrased")
            if outcomes:
                return Part(joined, outcomes["repaired"], outcomes["left_out"])
        raise MissingSplitError("no source has its summaries, which are in the paper's release")

    def _index(self, file: File) -> bool:
        """Note what a file holds, by its name. False if it is of no use."""
        if (match := _DOCUMENTS.search(file.name)) and not file.member:
            self._document_files.setdefault(match.groups(), file)
            self._summary_files[match[1], "summarized", match[2]].append(file)
        elif match := _XML.search(file.name):
            self._xml_files.setdefault(match[1], file)
            self._document_files.setdefault(("ecb_plus", ecb_plus.split_of(match[1])), file)
        elif match := _PICKLE.search(file.name):
            self._document_files.setdefault(_in_our_names(match), file)
        elif match := _SUMMARIES.search(file.name):
            self._summary_files[_in_our_names(match)].append(file)
        elif file.name.endswith(f"/{SENTENCES_FILE}"):
            self._sentences_file = self._sentences_file or file
        else:
            return self._newsroom.add(file)
        return True

    def _download(self, publication: str) -> None:
        if publication not in self._to_download:
            return
        is_ecb_plus = publication == "ecb_plus"
        for file in downloads.download_archive(downloads.ARCHIVES[publication]):
            # The release may hold its own copy of ECB+, and the publisher's is the one to read.
            if is_ecb_plus or not _XML.search(file.name):
                self._index(file)
        if is_ecb_plus:
            self._sentences_file = File(downloads.download(downloads.ECB_PLUS_SENTENCES))
            try:
                self._sentences_file.parse(ecb_plus.read_checked_sentences)
            except InputError as error:
                raise downloads.discard(self._sentences_file.path, downloads.ECB_PLUS_SENTENCES) from error
        self._to_download.remove(publication)

    def _documents(self, corpus: str, split: str) -> list[Document]:
        self._download("ecb_plus" if corpus == "ecb_plus" else "release")
        file = self._document_files.get((corpus, split))
        if file is None:
            published = "ECB+.zip" if corpus == "ecb_plus" else "the paper's full release"
            raise MissingSplitError(f"no source has its documents: give {published} or {corpus}.{split}.jsonl")
        if not (documents := self._documents_in(file, corpus)):
            raise MissingSplitError("its source holds no documents")
        return documents

    def _documents_in(self, file: File, corpus: str) -> list[Document]:
        """The documents of a file; one XML file stands for all of its split."""
        if file not in self._read:
            if match := _XML.search(file.name):
                self._read[file] = self._ecb_plus(ecb_plus.split_of(match[1]))
            elif _PICKLE.search(file.name):
                self._read[file] = file.parse(read_pickle, corpus)
            else:
                self._read[file] = list(read_documents(file.path))
        return self._read[file]

    def _summaries(self, file: File, corpus: str) -> dict[str, Marked]:
        if _SUMMARIES.search(file.name):
            return file.parse(read_summaries)
        return summaries_in(self._documents_in(file, corpus))

    def _ecb_plus(self, split: str) -> list[Document]:
        if self._sentences_file is None:
            raise MissingSplitError(f"ECB+'s XML needs {SENTENCES_FILE}, which no source has")
        documents = []
        for name, checked in self._sentences_file.parse(ecb_plus.read_checked_sentences).items():
            if ecb_plus.split_of(name) != split:
                continue
            if name not in self._xml_files:
                raise InputError(f"{self._sentences_file.name}: lists {name}.xml, which no source has")
            documents.append(self._xml_files[name].parse(ecb_plus.read_xml, name, checked))
        return documents


def _in_our_names(match: re.Match[str]) -> tuple[str, ...]:
    return tuple(_OUR_NAMES.get(name, name) for name in match.groups())
