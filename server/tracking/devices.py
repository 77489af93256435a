from server.accounts import tokens
from server.accounts.models import Token, TokenKind
from server.common.errors import Refusal
from server.common.locks import writing
from server.tracking.models import Device

MAX_DEVICES = 10_000


def add(owner: int, name: str, group: str = "", forwarded_id: str = "") -> Device:
    with writing():
        if Device.objects.filter(owner=owner).count() >= MAX_DEVICES:
            raise Refusal(f"An account can have {MAX_DEVICES:,} devices.")
        return Device.objects.create(owner_id=owner, name=name, group=group, forwarded_id=forwarded_id)


def new_token(device: Device) -> str:
    """The device's earlier token stops working."""
    with writing():
        tokens.revoke(Token.objects.filter(device=device.pk))
        return tokens.issue(device.owner_id, TokenKind.DEVICE, device.name, device.pk)[1]


def forwarded(owner: int, forwarded_id: str, name: str) -> int:
    """The device that a Traccar server knows by this id. It is added at its first position."""
    with writing():
        known = Device.objects.filter(owner=owner, forwarded_id=forwarded_id).first()
        return int((known or add(owner, name, forwarded_id=forwarded_id)).pk)
