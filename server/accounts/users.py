"""Making accounts and getting into them."""

import re
import time
import unicodedata

from django.conf import settings
from django.contrib.auth import password_validation
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError

from server.accounts import limits, tokens
from server.accounts.models import Allowance, Link, Purpose, Token, User
from server.common.errors import Refusal
from server.common.locks import writing
from server.monitoring import clock

LINK_SECONDS = {Purpose.SETUP: 7 * 86_400, Purpose.JOIN: 7 * 86_400, Purpose.RESET: 86_400}
_NAME = re.compile(r"\w[\w.@-]{0,39}")


class WrongPassword(Refusal):
    def __init__(self) -> None:
        super().__init__("The name or the password is wrong.")


class SignUpClosed(Refusal):
    def __init__(self) -> None:
        super().__init__("Accounts here are by invitation. Ask an administrator for a link.")


def normal_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def named(name: str) -> User:
    user = User.objects.filter(name=normal_name(name)).first()
    if user is None:
        raise Refusal(f'There is no user named "{name}".')
    return user


def hashed(password: str) -> str:
    """Slow on purpose, so call it before taking the write lock."""
    try:
        password_validation.validate_password(password)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from error
    return make_password(password)


def create(name: str, hashed_password: str = "", *, admin: bool = False, official: bool = False) -> User:
    name = normal_name(name)
    if not _NAME.fullmatch(name):
        raise Refusal("A name has up to 40 letters, digits, dots, hyphens or @ signs, and no spaces.")
    with writing():
        if User.objects.filter(name=name).exists():
            raise Refusal(f'The name "{name}" is taken.')
        if admin:
            Link.objects.filter(purpose=Purpose.SETUP).delete()
        password = hashed_password or make_password(None)
        return User.objects.create(name=name, password=password, admin=admin, official=official or admin)


def join(name: str, password: str, link: str, address: str) -> User:
    if link:
        _usable(link, Purpose.SETUP, Purpose.JOIN)
    elif not settings.OPEN_SIGN_UP:
        raise SignUpClosed
    else:
        limits.SIGN_UPS.spend(address)
    hashed_password = hashed(password)
    with writing():
        purpose = _use(link, Purpose.SETUP, Purpose.JOIN).purpose if link else Purpose.JOIN
        return create(name, hashed_password, admin=purpose == Purpose.SETUP)


def verified(name: str, password: str, address: str) -> User:
    """Each guess is counted before it is checked, so that parallel guesses cannot outrun the limits."""
    name = normal_name(name)
    counted = [
        (limits.GUESSES_AT_ONE_ACCOUNT, (name, address)),
        (limits.GUESSES_FROM_ONE_ADDRESS, address),
        (limits.GUESSES_FROM_ANYWHERE, name),
    ]
    with writing():
        for limit, who in counted:
            limit.spend(who)
    user = User.objects.filter(name=name).first()
    if user is None:
        make_password(password)  # takes as long as for a name that exists
    if user is None or not user.check_password(password):
        raise WrongPassword
    for limit, who in counted:
        limit.refund(who)
    return user


def set_password(user: User, hashed_password: str, keep_token: int | None = None) -> None:
    """Signs every other browser out. API and device tokens stay."""
    with writing():
        User.objects.filter(pk=user.pk).update(password=hashed_password)
        Link.objects.filter(user=user).delete()
        tokens.end_sessions(user, keep_token)


def reset_password(link: str, password: str) -> User:
    _usable(link, Purpose.RESET)
    hashed_password = hashed(password)
    with writing():
        user = User.objects.get(pk=_use(link, Purpose.RESET).user_id or 0)
        set_password(user, hashed_password)
    return user


def new_link(purpose: Purpose, user: User | None = None) -> str:
    """Relative to the server's address. The secret is in the fragment, which reaches no log."""
    secret = tokens.new_secret()
    with writing():
        if purpose != Purpose.JOIN:
            Link.objects.filter(purpose=purpose, user=user).delete()
        expires = time.time() + LINK_SECONDS[purpose]
        Link.objects.create(purpose=purpose, digest=tokens.digest_of(secret), user=user, expires=expires)
    return f"/#{purpose}={secret}"


def set_roles(user: User, admin: bool | None = None, official: bool | None = None) -> User:
    """None leaves a role as it is."""
    with writing():
        if admin is False and user.admin and User.objects.filter(admin=True).count() == 1:
            raise Refusal("This is the only administrator. Make someone else one first.")
        user.admin = user.admin if admin is None else admin
        user.official = user.official if official is None else official
        user.save(update_fields=["admin", "official"])
        if user.admin:
            Link.objects.filter(purpose=Purpose.SETUP).delete()
    return user


def has_admin() -> bool:
    return User.objects.filter(admin=True).exists()


def forget_expired() -> None:
    now = clock.surely_past()
    with writing():
        Link.objects.filter(expires__lt=now).delete()
        Token.objects.filter(expires__lt=now).delete()
        Allowance.objects.filter(resets__lt=now).delete()


def _usable(secret: str, *purposes: Purpose) -> Link:
    link = Link.objects.filter(digest=tokens.digest_of(secret), purpose__in=purposes, expires__gt=time.time()).first()
    if link is None:
        raise Refusal("This link has been used or has expired, or was not copied exactly. Ask for a new one.")
    return link


def _use(secret: str, *purposes: Purpose) -> Link:
    link = _usable(secret, *purposes)
    link.delete()
    return link
