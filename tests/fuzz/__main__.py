"""python -m tests.fuzz [TARGET ...] [--minutes 10]."""

import argparse
import os
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.fuzz.harness import Fuzzer
from tests.fuzz.targets import TARGETS

parser = argparse.ArgumentParser(description=f"Fuzz some or all of: {', '.join(TARGETS)}.")
parser.add_argument("targets", nargs="*", default=list(TARGETS))
parser.add_argument("--minutes", type=float, default=10, help="by the clock, for each")
parser.add_argument("--cases", type=float, default=float("inf"), help="stop after this many")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--folder", help="where to keep findings (default: a temporary one)")
args = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="fuzz-", dir=args.folder))
# numba's cache does not tell checked code from unchecked, so the worker gets one of its own.
os.environ.setdefault("NUMBA_CACHE_DIR", str(folder / "numba"))
os.environ |= {"NUMBA_BOUNDSCHECK": "1", "OMP_NUM_THREADS": "1", "SCENETREE_CACHE": str(folder)}
findings = 0
with closing(Fuzzer(folder)) as fuzzer:
    for name in args.targets:
        result = fuzzer.run(name, args.seed, cases=args.cases, seconds=60 * args.minutes)
        findings += len(result.findings)
        print(f"{name}: {result}", flush=True)
sys.exit(bool(findings))
