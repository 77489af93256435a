"""The caps under which every process runs, and its peak memory. Linux only."""

import re
import resource
from pathlib import Path

BYTES, SECONDS = 1_500_000_000, 120


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))


def forget_peak(process: int) -> float:
    """Gives its present megabytes."""
    Path(f"/proc/{process}/clear_refs").write_text("5")
    return peak_of(process)


def peak_of(process: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1e3
