"""What PostgreSQL lets happen side by side, and SQLite never does."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import OperationalError, connection

from server.alerts import outbox
from server.alerts.decider import Decider
from server.alerts.models import Channel, Delivery
from server.common.locks import lock, writing
from server.common.sql import rows
from server.storage import in_database
from server.storage.files import files
from server.tracking import reports
from tests.support.installation import wait_until
from tests.support.people import circle, fix

pytestmark = pytest.mark.cluster


def in_another_thread(work):
    def with_its_own_connection():
        try:
            return work()
        finally:
            connection.close()

    return ThreadPoolExecutor(1).submit(with_its_own_connection)


def hang_up():
    ((own,),) = rows("SELECT pg_backend_pid()")
    in_another_thread(lambda: rows("SELECT pg_terminate_backend(%s, 30000)", own)).result()


def test_a_device_is_claimed_by_one_at_a_time_and_others_go_on(owner):
    first, second = owner.device(), owner.device()
    first.report(fix(0, 0))

    def report_and_claim():
        first.report(fix(0, 1))
        second.report(fix(0, 1))
        with writing(alongside=True):
            return [report.device for report in reports.claim(10)]

    with writing(alongside=True):
        assert [report.device for report in reports.claim(10)] == [first.id]
        assert in_another_thread(report_and_claim).result() == [second.id]


def test_deciders_side_by_side_number_one_users_alerts_without_a_gap_and_strand_no_delivery(owner, monkeypatch):
    monkeypatch.setattr(reports, "MOST_DEVICES_CLAIMED", 1)
    vans = [owner.device() for _ in range(4)]
    for on in ("enter", "leave"):
        owner.subscribe(on, devices=[van.id for van in vans], **circle())
    Channel.objects.create(user=owner.user, type="webhook", url="http://127.0.0.1:1/", host="here", options={})
    has_ended, delivered = threading.Event(), []

    def decide():
        decider = Decider()
        while decider.step() or not has_ended.wait(0.002):
            pass

    def deliver():
        messages = outbox.claim(2e9, 1, Counter(), 1)
        delivered.extend(alert["id"] for message in messages for alert in message.alerts)
        outbox.settle([(message, outbox.Outcome()) for message in messages], 2e9)
        return messages

    def keep_delivering():
        while deliver() or not has_ended.wait(0.002):
            pass

    working = [in_another_thread(work) for work in (decide, decide, decide, keep_delivering)]
    driving = [
        in_another_thread(lambda van=van: [van.report(fix(900 * (n % 2), 600 * n)) for n in range(20)]) for van in vans
    ]
    try:
        for each in driving:
            each.result()
        wait_until(lambda: not reports.pending(1) and not Delivery.objects.exists())
    finally:
        has_ended.set()
    for each in working:
        each.result()
    alerts = owner.new_alerts()
    assert [alert["id"] for alert in alerts] == delivered == list(range(1, 81))
    for van in vans:
        assert [alert["on"] for alert in alerts if alert["device"] == van.id] == ["enter", "leave"] * 10


def test_a_lost_connection_is_replaced_unless_it_held_a_lock():
    hang_up()
    assert rows("SELECT 1") == [(1,)]
    with lock("test"):
        hang_up()
        with pytest.raises(OperationalError):
            rows("SELECT 1")
    assert rows("SELECT 1") == [(1,)]


def test_a_file_that_is_replaced_while_it_is_fetched_arrives_whole(monkeypatch, tmp_path):
    monkeypatch.setattr(in_database, "PIECE_BYTES", 4)

    def keep(contents):
        (draft := settings.DATA_FOLDER / "draft").write_bytes(contents)
        files().keep("uploads/test", draft)

    def replaced_after_one_piece(file, pieces_of=in_database.pieces_of):
        monkeypatch.setattr(in_database, "pieces_of", pieces_of)
        for piece in pieces_of(file):
            yield piece
            keep(b"the second, longer one")

    keep(b"the first one")
    monkeypatch.setattr(in_database, "pieces_of", replaced_after_one_piece)
    assert in_database.DatabaseFiles(tmp_path).path_of("uploads/test").read_bytes() == b"the second, longer one"
    files().remove("uploads/test")
    assert in_database.DatabaseFiles(tmp_path).path_of("uploads/test") is None
