"""What pushing a checkpoint and pushing a dataset have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cdecr_hf.documents import InputError

if TYPE_CHECKING:
    from huggingface_hub import HfApi, RepoUrl

_MAKING_PUBLIC = {"model": "--hub_private_repo false or private=False", "dataset": "--public"}


@contextmanager
def repository(
    repo_id: str, kind: str, *, private: bool, token: str | None = None
) -> Iterator["tuple[HfApi, RepoUrl]"]:
    """A "model" or "dataset" repository that may be written to, made if need be. The Hub's errors in the block become
    an `InputError`."""
    from httpx2 import HTTPError
    from huggingface_hub import HfApi

    api = HfApi(token=token)
    try:
        # Creating a repository that exists leaves its visibility as it was, and needs no right to write.
        url = api.create_repo(repo_id, repo_type=kind, private=private, exist_ok=True)
        api.auth_check(url.repo_id, repo_type=kind, write=True)
        if private and not api.repo_info(url.repo_id, repo_type=kind).private:
            raise InputError(f"it exists and is public; give {_MAKING_PUBLIC[kind]} to publish there, or another name")
        yield api, url
    except (HTTPError, OSError, ValueError) as error:
        raise InputError(f"cannot push to {repo_id}: {error}") from error
