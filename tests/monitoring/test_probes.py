import threading

from server.monitoring import probes
from server.monitoring.probes import Probe, troubles_of
from tests.support.installation import wait_until


def test_a_part_that_hangs_is_down_and_is_not_asked_again_meanwhile(monkeypatch):
    monkeypatch.setattr(probes, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(probes, "FRESH_SECONDS", 0)
    released, questions = threading.Event(), []

    def hang():
        questions.append(1)
        return released.wait(60)

    parts = {"hanging": Probe(hang), "failing": Probe(lambda: 1 / 0), "well": Probe(lambda: True)}
    late, failed = "It did not answer within 0.05 seconds.", "ZeroDivisionError: division by zero"
    for _ in range(3):
        wait_until(lambda: troubles_of(parts) == {"hanging": late, "failing": failed, "well": ""} and questions)
    assert len(questions) == 1
    released.set()
    wait_until(lambda: not troubles_of(parts)["hanging"])
