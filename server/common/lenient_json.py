"""Publishers' JSON has NaN in it, and emoji that were cut in half. Neither could be stored."""

import json
import math
import re
from typing import Any

_MAY_BE_A_HALF = re.compile(r"\\ud[89a-f]|[\ud800-\udfff]", re.IGNORECASE)


def loads(content: str | bytes) -> Any:
    """A number that is not finite becomes null, and half a character "?". Raises ValueError or RecursionError."""
    text = content if isinstance(content, str) else content.decode(json.detect_encoding(content))
    parsed = json.loads(text, strict=False, parse_float=_finite, parse_constant=_finite)
    if _MAY_BE_A_HALF.search(text):
        return json.loads(json.dumps(parsed, ensure_ascii=False).encode(errors="replace"))
    return parsed


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None
