"""Browsers that follow areas' public events by push, without an account."""

import time

from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet

from server.accounts import limits
from server.accounts.models import User
from server.accounts.tokens import digest_of
from server.alerts import lifecycle, outbox, subscriptions
from server.alerts.definitions import Definition, NamedArea, Target
from server.alerts.models import Alert, ChannelType, Guest, Subscription
from server.common.locks import writing
from server.monitoring import clock


def follow(url: str, keys: dict[str, str], areas: list[NamedArea], address: str, *, test: bool = False) -> None:
    """Replaces what the push subscription follows. Knowing its secret keys is what makes it one's own."""
    from server.alerts.channels.registration import register  # the push library is slow to import

    name = f"~{digest_of(url + keys['auth'])[:32]}"  # no account's name can start so
    definition = Definition(Target("match", kinds=("event",), areas=tuple(areas)))
    with writing():
        user = User.objects.filter(name=name).first()
        if not areas:
            if user:
                lifecycle.delete_user(user)
            return
        if user is None:
            limits.NEW_GUESTS.spend(address)
            user = User.objects.create(name=name, password=make_password(None))
            Guest.objects.create(user=user)
        channel = register(user.pk, ChannelType.PUSH, url, keys)
        subscription = Subscription.objects.filter(owner=user).first()
        if subscription is None:
            subscriptions.create(user.pk, definition)
        elif subscription.definition != definition.encode():
            subscriptions.update(subscription, definition)
        if test:
            limits.TEST_MESSAGES.spend(user.pk)
            outbox.post_test(channel.pk, time.time())


def with_accounts() -> QuerySet[User]:
    return User.objects.filter(guest=None)


def forget_the_unreachable() -> None:
    """And the alerts that have been delivered or given up on, as nobody can read a guest's inbox."""
    for user in User.objects.filter(guest__isnull=False, channel=None):
        lifecycle.delete_user(user)
    old = Alert.objects.filter(user__guest__isnull=False, time__lt=clock.surely_past() - 2 * outbox.GIVE_UP_SECONDS)
    with writing():
        old.exclude(body__contains='"urgent":true').delete()  # those keep a warning from being given twice
