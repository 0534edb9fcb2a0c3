"""ECB+, GVC and FCC with the paper's summaries, and fiction and newsroom, as a folder that `datasets` loads."""

from cdecr_hf.corpora.building import build, build_own, load_split
from cdecr_hf.corpora.configs import CONFIGS, DEFAULT_FOLDER, SPLITS
from cdecr_hf.corpora.pushing import push

__all__ = ["CONFIGS", "DEFAULT_FOLDER", "SPLITS", "build", "build_own", "load_split", "push"]
