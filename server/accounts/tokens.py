"""Secrets that stand for a user. Only their hashes are stored."""

import hashlib
import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet

from server.accounts.models import Token, TokenKind, User
from server.accounts.viewers import Viewer
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.sql import rows, rows_among
from server.common.wakeups import wake

SESSION_SECONDS = 90 * 24 * 3600
MAX_API_TOKENS = 100
MAX_SESSIONS = 1_000


class Caller(NamedTuple):
    token: int
    kind: str
    device: int | None
    user: int
    name: str
    admin: bool
    official: bool

    @property
    def only_reports(self) -> bool:
        return self.kind in (TokenKind.DEVICE, TokenKind.FORWARDER)

    @property
    def viewer(self) -> Viewer:
        return Viewer.OPERATOR if self.admin else Viewer.MEMBER


def new_secret() -> str:
    """Letters and digits alone, which every tracking app can put in a form, a header or an address."""
    return secrets.token_hex(20)


def digest_of(secret: str) -> str:
    """A fast hash is enough for 160 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(user: int, kind: TokenKind, name: str, device: int | None = None) -> tuple[Token, str]:
    secret, now = new_secret(), time.time()
    expires = now + SESSION_SECONDS if kind == TokenKind.SESSION else None
    with writing():
        if kind in (TokenKind.API, TokenKind.FORWARDER) and (
            Token.objects.filter(user=user, kind=kind).count() >= MAX_API_TOKENS
        ):
            raise Refusal(f"An account can have {MAX_API_TOKENS} tokens. Revoke one first.")
        if kind == TokenKind.SESSION:
            oldest = Token.objects.filter(user=user, kind=kind).order_by("-pk")[MAX_SESSIONS - 1 :]
            if ended := list(oldest.values_list("pk", flat=True)):
                revoke(Token.objects.filter(pk__in=ended))
        token = Token.objects.create(
            user_id=user, kind=kind, name=name, digest=digest_of(secret), device=device, created=now, expires=expires
        )
    return token, secret


def caller_with(secret: str) -> Caller | None:
    found = rows(
        "SELECT token.id, kind, device, user_id, account.name, admin, official"
        " FROM accounts_token token JOIN accounts_user account ON account.id = user_id"
        " WHERE digest = %s AND (expires IS NULL OR expires > %s)",
        digest_of(secret),
        time.time(),
    )
    return Caller(*found[0]) if found else None


def still_valid(tokens: Iterable[int]) -> set[int]:
    query = "SELECT id FROM accounts_token WHERE (expires IS NULL OR expires > %s) AND id IN ({})"
    return {token for (token,) in rows_among(query, tokens, time.time())}


def revoke(tokens: QuerySet[Token]) -> int:
    """Their open sockets close too."""
    with writing():
        wake("sockets", map(token_topic, tokens.values_list("id", flat=True)))
        return tokens.delete()[0]


def end_sessions(user: User, except_token: int | None = None) -> None:
    revoke(Token.objects.filter(user=user, kind=TokenKind.SESSION).exclude(id=except_token))


def token_topic(token: int) -> str:
    return f"token-{token}"
