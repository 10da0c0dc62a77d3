"""Speed and memory. `python -m benchmarks` runs every module here."""
