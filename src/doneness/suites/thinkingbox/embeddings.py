"""A small sentence-embedding model from the Hugging Face hub, run with ONNX Runtime."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from doneness.suites.thinkingbox.files import read_cached, write_cached

if TYPE_CHECKING:
    import numpy as np

Vectors: TypeAlias = "np.typing.NDArray[np.float32]"

MODEL = "Xenova/all-MiniLM-L6-v2"
FOLDER_VARIABLE = "DONENESS_EMBEDDING_MODEL"
"""Names a folder with the model's files, for a machine that cannot reach the hub."""

_FILES = ("onnx/model.onnx", "tokenizer.json")
_LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_MOST_TOKENS = 256


class Unavailable(Exception):
    pass


@dataclass(frozen=True, slots=True)
class ModelFiles:
    name: str
    weights: Path
    tokenizer: Path


def fetch() -> ModelFiles:
    """From the hub's local cache where it is there, so that only the first run needs a network."""
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        raise Unavailable(f"{missing[0]} is not installed")
    if folder := os.environ.get(FOLDER_VARIABLE):
        paths = [Path(folder, file) for file in _FILES]
        if not all(path.is_file() for path in paths):
            raise Unavailable(f"{folder} does not hold {' and '.join(_FILES)}")
        return ModelFiles(Path(folder).name, *paths)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = []
    for file in _FILES:
        cached = try_to_load_from_cache(MODEL, file)
        try:
            paths.append(Path(cached if isinstance(cached, str) else hf_hub_download(MODEL, file)))
        except Exception as error:
            raise Unavailable(type(error).__name__) from None
    return ModelFiles(MODEL, *paths)


class Embedder:
    def __init__(self, files: ModelFiles) -> None:
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        self._identity = [str(files.weights.resolve()), files.weights.stat().st_size]
        loaded = Tokenizer.from_file(str(files.tokenizer))
        # From version 1 on, only a compiled tokenizer can encode.
        self._tokenizer: Any = loaded.compile() if hasattr(loaded, "compile") else loaded
        options = onnxruntime.SessionOptions()
        # Spare threads would spin on the cores that other attempts need.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def vector(self, text: str) -> Vectors:
        """Of length 1."""
        import numpy as np

        encoded = self._tokenizer.encode(text.encode(errors="replace").decode())
        kept = [i for i, seen in zip(encoded.ids, encoded.attention_mask, strict=True) if seen]
        ids = np.array([kept[:-1][: _MOST_TOKENS - 1] + kept[-1:]], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0].mean(0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)

    def matrix(self, texts: Sequence[str]) -> Vectors:
        """A row for each text. Kept on disk, so that documents are embedded once."""
        import numpy as np

        name = f"vectors-{hashlib.sha256(json.dumps([self._identity, texts]).encode()).hexdigest()}"
        width = len(self.vector(""))
        cached = read_cached(name)
        if cached and len(cached) == len(texts) * width * 4:
            return np.frombuffer(cached, dtype=np.float32).reshape(len(texts), width)
        matrix = np.stack([self.vector(text) for text in texts])
        write_cached(name, matrix.tobytes())
        return matrix
