"""Importing this lets a benchmark use the tests' harness, which starts real servers."""

import sys
from pathlib import Path

sys.path += [str(Path(__file__).parent.parent / name) for name in ("tests", "scripts")]
