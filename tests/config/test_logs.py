import json
import logging

from server.config.logs import DiscreetFormatter, JsonFormatter
from tests.support.awkward import AWKWARD, OBEYED, seen

RECORDS = [logging.makeLogRecord({"msg": "It said: %s", "args": (text,), "levelname": "INFO"}) for text in AWKWARD]


def test_a_message_can_neither_forge_a_line_nor_reach_the_terminal():
    for text, record in zip(AWKWARD, RECORDS, strict=True):
        (plain,), (as_json,) = (each().format(record).splitlines() for each in (DiscreetFormatter, JsonFormatter))
        assert OBEYED.findall(plain + as_json) == []
        assert seen(plain).endswith(seen(text))
        assert json.loads(as_json)["message"] == f"It said: {text}"
