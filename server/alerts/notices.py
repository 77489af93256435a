"""Alerts about the server itself. They go to every administrator, who need not subscribe."""

import time

from server.accounts.models import User
from server.alerts.definitions import Definition, Target
from server.alerts.findings import Finding
from server.alerts.inbox import raise_alerts
from server.alerts.registry import Armed
from server.common.locks import writing


def notify_operators(title: str, text: str) -> None:
    now, unsubscribed = time.time(), Definition(Target("match"))
    with writing():
        operators = User.objects.filter(admin=True).values_list("id", flat=True)
        raise_alerts(
            [Finding(Armed(0, operator, unsubscribed, 0, 0, ()), now, notice=(title, text)) for operator in operators],
            now,
        )
