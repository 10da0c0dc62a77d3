"""`python -m benchmarks [NAME]...`: run the benchmarks, and exit with 1 if one misses a target."""

import os
import pkgutil
import platform
import subprocess
import sys
import time
from pathlib import Path

import psutil

HERE = Path(__file__).parent


def main(wanted: list[str]) -> int:
    modules = pkgutil.iter_modules([str(HERE)])
    names = [module.name for module in modules if not module.ispkg and module.name[0] != "_"]
    if set(wanted) - set(names):
        print(f"usage: python -m benchmarks [{' | '.join(names)}]...", file=sys.stderr)
        return 2
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} on {platform.machine()}"
    print(f"{system}, {os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}")
    missed = []
    for name in wanted or names:
        print(f"\n## {name}\n", flush=True)
        began = time.monotonic()
        # A process each, so that none inherits the imports or the heap of another.
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        if subprocess.run(command, cwd=HERE.parent, check=False).returncode:
            missed.append(name)
        print(f"\n({name} took {time.monotonic() - began:.0f} s)", flush=True)
    if missed:
        print(f"\nFailed or missed a target: {', '.join(missed)}")
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
