import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.faults.rig import Rig
from benchmarks.figures import Figure
from benchmarks.supervised import seconds_until

HOUR, YEAR = 3_600, 365 * 86_400
JUMPS = {6 * HOUR: "6 hours ahead", -6 * HOUR: "6 hours behind", 3 * YEAR: "3 years ahead", -3 * YEAR: "3 years behind"}


def clock(rig: Rig) -> Iterator[Figure]:
    """The clients' clocks stay right."""
    server, offset, usual = rig.server, rig.elsewhere / "clock", rig.server.environment

    def jump(to: int) -> float:
        noticed = len(server.logged("The clock has jumped"))
        (draft := offset.with_suffix(".new")).write_text(str(to))
        draft.replace(offset)
        return seconds_until(lambda: len(server.logged("The clock has jumped")) > noticed)

    def until_a_source_is_refreshed() -> float:
        asked = rig.site.feed_visits
        return seconds_until(lambda: rig.site.feed_visits > asked + 1)

    server.stop()
    server.run("source", "add", f"{rig.site.url}feed.xml", "--name=feed", "--every=5s", "--visibility=private")
    offset.write_text("0")
    paths = filter(None, [str(Path(__file__).with_name("wrong_clock")), usual.get("PYTHONPATH")])
    server.environment = usual | {"CLOCK_OFFSET_FILE": str(offset), "PYTHONPATH": os.pathsep.join(paths)}
    server.start()
    for to, title in JUMPS.items():
        yield rig.recovery(f"The clock {title}", jump(to) + until_a_source_is_refreshed())
        if to > YEAR:  # a start deletes what is too old
            yield rig.recovery(f"A start with the clock {title}", server.stop() + server.start())
        yield rig.recovery("The clock set right again", jump(0) + until_a_source_is_refreshed())
    server.stop()
    server.environment = usual
    server.run("source", "remove", "feed")
    server.start()
