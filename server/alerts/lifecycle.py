"""Changes to devices, shares and accounts, with all that follows from them for subscriptions."""

import time
from collections.abc import Iterator

from django.db.models import QuerySet
from msgspec.structs import replace

from server.accounts import tokens
from server.accounts.models import Token, User
from server.alerts import subscriptions
from server.alerts.definitions import Definition, decode
from server.alerts.models import Alert, Subscription
from server.alerts.registry import stored_areas
from server.common.locks import writing
from server.common.wakeups import wake
from server.geo.areas import Area
from server.monitoring import clock
from server.tracking import history
from server.tracking.models import Device, Share
from server.tracking.sharing import live_topic, sights_of

Built = dict[str, tuple[Area, ...]]  # by the stored definition


def areas_of_group(owner: int, group: str) -> Built:
    """For `set_group`. Widening a large shape takes seconds, so do this before taking the write lock."""
    found = _mentioning(owner, '"group"')
    return {each.definition: stored_areas(each.pk, read) for each, read in found if read.target.group == group}


def set_group(device: Device, group: str, built: Built | None = None) -> None:
    """The old group's subscriptions let go of the device, and the new group's take it as it stands."""
    if group == device.group:
        return
    with writing():
        old, device.group = device.group, group
        device.save(update_fields=["group"])
        sights = sights_of(device.owner_id, [device.pk])
        for subscription, definition in _mentioning(device.owner_id, '"group"'):
            target = definition.target
            if device.pk in target.devices or target.group not in (old, group):
                continue
            subscriptions.stop_watching(subscription, device.pk)
            if target.group == group and definition.is_active(time.time()):
                areas = (built or {}).get(subscription.definition)
                if areas is None:
                    areas = stored_areas(subscription.pk, definition) if sights[0].latest else ()
                subscriptions.start_watching(subscription, definition, areas, sights)


def end_shares(shares: QuerySet[Share]) -> int:
    """With a share go that user's subscriptions to the device, and their live view of it."""
    if not shares.exists():
        return 0
    with writing():
        for user, device in shares.values_list("user", "device"):
            _unsubscribe(user, device)
            wake("sockets", [live_topic(user)])
        return shares.delete()[0]


def end_expired_shares() -> None:
    """They show nothing from the moment they expire. This deletes them with their subscriptions."""
    if Share.objects.filter(until__lte=time.time()).exists():
        end_shares(Share.objects.filter(until__lte=clock.surely_past()))


def forget_history(device: int, since: float, until: float) -> int:
    """Alerts about a device tell where it was, so they go with the positions of their time."""
    with writing(alongside=True):
        Alert.objects.filter(device=device, time__gte=since, time__lte=until).delete()
    return history.forget(device, since, until)


def forget_what_is_too_old(owner: int | None = None) -> None:
    devices = Device.objects.filter(owner__keep_days__gt=0, **({"owner": owner} if owner else {}))
    now = clock.surely_past()
    for device, days in devices.values_list("id", "owner__keep_days"):
        forget_history(device, 0, now - (days or 0) * 86_400)


def delete_device(device: Device) -> None:
    tokens.revoke(Token.objects.filter(device=device.pk))
    history.forget(device.pk)  # in short transactions, before the one that takes the rest
    with writing():
        end_shares(Share.objects.filter(device=device))
        _unsubscribe(device.owner_id, device.pk)
        Alert.objects.filter(device=device.pk).delete()
        wake("sockets", [live_topic(device.owner_id)])
        device.delete()


def delete_user(user: User) -> None:
    tokens.revoke(Token.objects.filter(user=user))
    for device in Device.objects.filter(owner=user):
        delete_device(device)
    with writing():
        subscriptions.revise(list(Subscription.objects.filter(owner=user).values_list("id", flat=True)))
        user.delete()


def _unsubscribe(user: int, device: int) -> None:
    for subscription, definition in _mentioning(user, str(device)):
        target = definition.target
        if device not in target.devices:
            continue
        others = tuple(each for each in target.devices if each != device)
        if others or target.group:
            subscription.definition = replace(definition, target=replace(target, devices=others)).encode()
            subscription.save()
            subscriptions.stop_watching(subscription, device)
            subscriptions.revise([subscription.pk])
        else:
            subscriptions.delete([subscription.pk])


def _mentioning(user: int, text: str) -> Iterator[tuple[Subscription, Definition]]:
    """A cheap first sieve on the stored JSON."""
    for subscription in Subscription.objects.filter(owner=user, definition__contains=text):
        yield subscription, decode(subscription.definition)
