"""Datasets in the ThinkingBox format, the public benchmark among them, as suites."""

from pathlib import Path

from doneness.core.suite import Suite
from doneness.thinkingbox.options import Options

__all__ = ["Options", "is_dataset", "load"]


def is_dataset(path: Path) -> bool:
    """Whether this is a checkout of thinkingbox-data, or the root folder of a dataset."""
    if (path / "suite.yaml").exists():
        return False
    return any((root / "test_case").is_dir() for root in (path, path / "dataset"))


def load(path: Path, options: Options | None = None) -> Suite:
    from doneness.thinkingbox.suite import DatasetSuite

    return DatasetSuite(path, options or Options())
