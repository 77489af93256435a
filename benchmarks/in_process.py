"""For benchmarks that store records and search them without a server, in a process with a data folder of its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import django

from benchmarks.figures import Figure
from benchmarks.running import environment
from server.catalog.records import Record


def figures_of(module: str, data: Path) -> Iterator[Figure]:
    output = subprocess.check_output([sys.executable, "-m", module], env=environment(data))
    return map(Figure._make, json.loads(output))


def set_up() -> None:
    """Django, and the data folder that HEREABOUTS_DATA names."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "server.config.settings"
    django.setup()
    from server.config.preparation import prepare

    prepare()


def print_figures(measure: Callable[[], Iterable[Figure]]) -> None:
    """The other end of `figures_of`."""
    set_up()
    print(json.dumps(list(measure())))


def store(name: str, records: Iterable[Record]) -> None:
    """Unless a kept folder has them."""
    from server.catalog.models import Source
    from server.catalog.staging import Staging
    from server.index import indexer

    source, is_new = Source.objects.get_or_create(name=name, defaults={"type": "benchmark", "visibility": "public"})
    if is_new:
        with tempfile.TemporaryDirectory() as folder, closing(Staging(Path(folder, "staging"))) as staging:
            staging.add(records)
            staging.apply(source)
        indexer.catch_up(changed=source.resources.count())
