import signal
import subprocess
import threading

import psutil
import pytest
from django.conf import settings

from fixtures import DEMO_EXTRACT
from server.catalog.models import Source
from server.common.progress import Progress
from server.sources import defining, running, staleness
from server.sources.workspace import forget_what_was_abandoned, workspace
from tests.support.tables import cafes


def test_a_run_that_is_told_to_stop_has_not_failed_and_is_due_again(catalogue, publisher):
    class Stopping(Progress):
        def start(self, step, total=None):
            raise KeyboardInterrupt

    defining.add(publisher.put("/cafes.csv", cafes(3)))
    with pytest.raises(KeyboardInterrupt):
        running.run("cafes", Stopping())
    source = Source.objects.get()
    assert (staleness.state_of(source), source.failures, source.failing_since) == ("waiting", 0, None)
    assert running.run_next_due()


def test_what_a_killed_load_left_is_tidied_but_not_what_one_is_using():
    with workspace("killed") as abandoned:
        pass
    abandoned.mkdir()
    with workspace("busy") as in_use:
        (tidying := threading.Thread(target=forget_what_was_abandoned)).start()
        tidying.join()
        assert list((settings.DATA_FOLDER / "work").glob("?" * len(in_use.name))) == [in_use]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_load_that_is_stopped_leaves_no_process_drawing_its_map(installation, how):
    with installation.start("load", DEMO_EXTRACT, stderr=subprocess.PIPE) as loading:
        next(line for line in loading.stderr if line.startswith("Reading"))
        children = psutil.Process(loading.pid).children()
        loading.send_signal(how)
        said = loading.stderr.read()  # to its end, which comes when they have all gone
    assert children
    assert not list(installation.data.glob("work/*/map/tiles.mbtiles"))
    assert ("Stopped." in said) == (how == signal.SIGTERM)
