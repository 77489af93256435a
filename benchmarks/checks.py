"""Ends a benchmark whose figures would mean nothing."""

import sys
from pathlib import Path


def needs(path: Path) -> None:
    if not path.exists():
        sys.exit(f"This benchmark needs {path}.")


def require(condition: bool, fault: str) -> None:
    if not condition:
        sys.exit(f"The benchmark is void: {fault}.")
