"""Sets the clock of every Python process that has this folder on its path, by the seconds in a file.

libfaketime 0.9.10 will not do: it either moves the monotonic clock too, or makes `time.sleep` fail.
"""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

from django.utils import timezone

_right_time, _offset = time.time, Path(os.environ["CLOCK_OFFSET_FILE"])
time.time = lambda: _right_time() + float(_offset.read_text())
timezone.now = lambda: datetime.fromtimestamp(time.time(), UTC)
