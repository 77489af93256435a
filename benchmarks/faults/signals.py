import signal
from collections.abc import Iterator
from functools import partial

from benchmarks.faults.rig import Rig
from benchmarks.figures import Figure
from benchmarks.supervised import are_gone, seconds_until
from fixtures import DEMO_EXTRACT

LONGEST_STOP_SECONDS = 10


def signals(rig: Rig) -> Iterator[Figure]:
    server, site = rig.server, rig.site

    def await_pages(count: int) -> float:
        visits = site.visits
        return seconds_until(lambda: site.visits >= visits + count)

    def state() -> str:
        return next(line for line in server.run("source", "list").splitlines() if "second" in line)

    site.editions *= 20  # for a crawl that outlasts all this
    server.run("source", "add", site.url, "--name=second", "--type=site", "--visibility=private")
    await_pages(3)
    stops = len(server.logged("has stopped"))
    yield Figure("SIGTERM during a crawl, until all processes end", server.stop(), "s", LONGEST_STOP_SECONDS)
    rig.expect(len(server.logged("has stopped")) == stops + 1, "the stop was not logged")
    rig.expect("waiting" in state(), f"the source that was stopped is: {state()}")
    yield rig.recovery("The next start, with the crawl going on", server.start() + await_pages(3))

    for how in (signal.SIGTERM, signal.SIGKILL):
        # Python's own tracker of semaphores is left out.
        children = [each for each in server.processes()[0].children() if "resource_tracker" not in each.cmdline()[-1]]
        for child in children:
            child.send_signal(how)
        seconds = seconds_until(partial(are_gone, children))
        yield rig.recovery(f"{how.name} to each of the server's children", seconds)
    seconds = server.stop(signal.SIGKILL)
    yield Figure("SIGKILL to the first process, until all end", seconds, "s", LONGEST_STOP_SECONDS)
    server.run("source", "remove", "second")
    del site.editions[len(site.editions) // 20 :]
    yield rig.recovery("The next start", server.start())
    for process in server.processes():
        process.kill()
    server.stop()
    yield rig.recovery("SIGKILL to all processes at once, and a start", server.start())

    for how, step in ((signal.SIGTERM, "Saving"), (signal.SIGKILL, "Reading"), (signal.SIGKILL, "Saving")):
        load = server.begin("load", DEMO_EXTRACT, "--name=twin", "--visibility=private")
        next(line for line in load.stdout if line.startswith(step))
        processes = [load, *load.children(recursive=True)]
        load.send_signal(how)
        seconds = seconds_until(partial(are_gone, processes))
        yield Figure(f"{how.name} to a load at {step!r}, until all end", seconds, "s", LONGEST_STOP_SECONDS)
        rig.expect("Traceback" not in (said := load.communicate()[0]), f"the load said:\n{said}")
    server.run("load", DEMO_EXTRACT, "--name=twin", "--visibility=private")
    again = server.run("load", DEMO_EXTRACT, "--name=twin")
    rig.expect("0 added, 0 changed" in again, f"the load had not been completed:\n{again}")
    server.run("source", "remove", "twin")
    yield rig.recovery("The next load, from its end")
