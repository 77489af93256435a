import threading

from server.monitoring import probes
from server.monitoring.probes import Probe, ask_all
from tests.support.installation import wait_until


def test_a_part_that_hangs_is_down_and_is_not_asked_again_meanwhile(monkeypatch):
    monkeypatch.setattr(probes, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(probes, "FRESH_SECONDS", 0)
    released, questions = threading.Event(), []

    def hang():
        questions.append(1)
        return released.wait(60)

    parts = {"hanging": Probe(hang), "failing": Probe(lambda: 1 / 0), "well": Probe(lambda: True)}
    for _ in range(3):
        wait_until(lambda: ask_all(parts) == {"hanging": False, "failing": False, "well": True} and questions)
    assert len(questions) == 1
    released.set()
    wait_until(lambda: ask_all(parts)["hanging"])
