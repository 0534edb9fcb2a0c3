"""The publishers' files, at pinned commits."""

import logging
from pathlib import Path

from cdecr_hf.corpora.files import File, members_of
from cdecr_hf.documents import InputError

logger = logging.getLogger(__name__)

HOST = "https://github.com"
_ECB_PLUS = "cltl/ecbPlus/raw/3aa071e12fd08fc0705b16bb1841e7a9c5c22420/ECB%2B_LREC2014"
ECB_PLUS_XML = f"{_ECB_PLUS}/ECB%2B.zip"
ECB_PLUS_SENTENCES = f"{_ECB_PLUS}/ECBplus_coreference_sentences.csv"
RELEASE = "taolusi/SECURE/archive/f1f532753be49a6ccd17c949dc6b3b561c971d02.zip"
ARCHIVES = {
    "ecb_plus": ECB_PLUS_XML,
    "release": RELEASE,
    "allsides": "ramybaly/Article-Bias-Prediction/archive/ced8111a720948e6a410e52031ace99c4e53f096.zip",
    "fnc1": "FakeNewsChallenge/fnc-1/archive/29d473af2d15278f0464d5e41e4cbe7eb58231f2.zip",
    "giveme5w1h": "fhamborg/Giveme5W1H/archive/fb427b8ed9cf07ed7450a01146244903053018a3.zip",
}


def download(address: str) -> Path:
    """The file at `address` on the host, fetched once into the download cache of `datasets`."""
    from datasets import DownloadConfig, DownloadManager

    url = f"{HOST}/{address}"
    logger.info("Getting %s", url)
    try:
        return Path(DownloadManager(download_config=DownloadConfig(use_etag=False)).download(url))
    except Exception as error:  # `datasets` passes on the errors of three network libraries.
        raise InputError(
            f"cannot download {url} ({error.__cause__ or error}); try again, or give a local copy with --source"
        ) from error


def download_archive(address: str) -> list[File]:
    """The files of a published archive."""
    path = download(address)
    try:
        return members_of(path)
    except InputError as error:
        raise discard(path, address) from error


def discard(path: Path, address: str) -> InputError:
    """Forget a bad download, such as a proxy's login page, which would otherwise be served from the cache for ever."""
    path.unlink()
    return InputError(f"{HOST}/{address} did not give the published file; try again, or give a copy with --source")
