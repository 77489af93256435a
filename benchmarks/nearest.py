"""Times one layer of search in a process of its own, against the data folder that HEREABOUTS_DATA names."""

import json
import subprocess
import sys
from itertools import islice
from pathlib import Path
from typing import Literal

from benchmarks import generated
from benchmarks.asking import WANTED, Ask, Engine, Run, runs_of
from benchmarks.in_process import set_up
from benchmarks.running import environment, warm

# The index gives ids, "records" reads those too, and a search goes from the text to ranked results.
Layer = Literal["index", "records", "search"]


def runs_in_process(data: Path, layer: Layer) -> dict[str, Run]:
    warm(data)
    output = subprocess.check_output([sys.executable, "-m", "benchmarks.nearest", layer], env=environment(data))
    return {query_type: Run(*run) for query_type, run in json.loads(output).items()}


def _engines() -> dict[str, Engine]:
    from server.accounts.viewers import Viewer
    from server.catalog import reading as catalog
    from server.index.current import current_index
    from server.index.interface import Scope
    from server.index.terms import category_term, prefix_term
    from server.search.engine import search
    from server.search.query import Request

    def in_index(ask: Ask) -> list[int]:
        terms = (ask.tag and category_term(ask.tag.replace("=", "/")), ask.word, ask.prefix and prefix_term(ask.prefix))
        clause = tuple(frozenset({term}) for term in terms if term)
        return [each.id for each in islice(current_index().nearest([clause], Scope(ask.near), WANTED), WANTED)]

    def with_records(ask: Ask) -> list[int]:
        return [generated.number_of(entry.record.source_id) for entry in catalog.entries(in_index(ask))]

    def whole_search(ask: Ask) -> list[int]:
        request = Request(text=ask.text, near=ask.near, limit=WANTED, unfinished=bool(ask.prefix))
        found = search(request, Viewer.ANONYMOUS).results
        return [generated.number_of(result.match.entry.record.source_id) for result in found]

    return {"index": in_index, "records": with_records, "search": whole_search}


if __name__ == "__main__":
    set_up()
    from server.config.processes import spare_the_collector

    engine = _engines()[sys.argv[1]]
    spare_the_collector()  # as a server does
    print(json.dumps(runs_of(engine)))
