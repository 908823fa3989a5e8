"""Run every benchmark, or those named: `python -m benchmarks fit accuracy`."""

import pkgutil
import subprocess
import sys
from pathlib import Path

SUITES = [
    module.name.removeprefix("bench_")
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name.startswith("bench_")
]

if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"No benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(SUITES)}.")
for suite in sys.argv[1:] or SUITES:
    subprocess.run([sys.executable, "-m", f"benchmarks.bench_{suite}"], check=True)
