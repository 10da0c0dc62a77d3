"""Recognising a ThinkingBox dataset without loading it."""

from pathlib import Path


def is_dataset(path: Path) -> bool:
    """Whether this is a checkout of thinkingbox-data, or the root folder of a dataset."""
    if (path / "suite.yaml").exists():
        return False
    return any((root / "test_case").is_dir() for root in (path, path / "dataset"))
