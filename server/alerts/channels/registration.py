from typing import Any

from server.alerts.channels import ntfy, push, webhook
from server.alerts.models import Channel, ChannelType
from server.common.errors import Refusal
from server.common.locks import writing
from server.outbound.policy import checked_url

MAX_CHANNELS = 20


def register(user: int, kind: str, url: str, options: dict[str, Any]) -> Channel:
    """A browser uploads its push subscription at every launch, so the same address again only updates."""
    address = checked_url(url)
    if kind == ChannelType.PUSH:
        push.check(address, **options)
    elif kind == ChannelType.NTFY:
        ntfy.check(address)
    with writing():
        own = Channel.objects.filter(user=user)
        channel = own.filter(type=kind, url=url).first()
        if channel is None:
            if own.count() >= MAX_CHANNELS:
                raise Refusal(f"An account can have {MAX_CHANNELS} channels. Remove one first.")
            secret = {"secret": webhook.new_secret()} if kind == ChannelType.WEBHOOK else {}
            channel = Channel(user_id=user, type=kind, url=url, host=address.netloc.lower(), options=secret)
        if kind == ChannelType.PUSH:  # the browser's previous user must not go on being heard on it
            Channel.objects.filter(type=kind, url=url).exclude(user=user).delete()
        channel.options |= options
        channel.save()
    return channel
