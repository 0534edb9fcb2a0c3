"""What says where a checkpoint is."""

from pathlib import Path

SHIPPED = Path(__file__).parents[1] / "pretrained"
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


def locate(name: str | Path) -> str:
    """The folder of a shipped checkpoint such as "fast"; any other name as it is."""
    shipped = {folder.name: folder for folder in SHIPPED.glob("*/") if (folder / "config.json").exists()}
    return str(shipped.get(name, name)) if isinstance(name, str) else str(name)
