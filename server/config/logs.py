"""No coordinate, query text or token may reach a log."""

import logging
import traceback
from typing import Any


class DiscreetFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")

    def formatException(self, ei: Any) -> str:
        """The stack and the type, without the exception's message, which often quotes its input."""
        kind, _, stack = ei
        return "".join(traceback.format_tb(stack)) + f"{kind.__module__}.{kind.__qualname__}"
