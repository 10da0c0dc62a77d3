"""Speed and memory. `python -m benchmarks` runs every module here."""

import os

# Each side of a comparison first runs once unmeasured, which must leave its bytecode compiled.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
