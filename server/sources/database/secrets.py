"""What looks like a password, a hash or a token. It is indexed only if the operator names it."""

import re

from server.sources.files.columns import words_of

_WORDS = frozenset(
    {"pass", "pw", "pwd", "psw", "pswd", "pin", "salt", "digest", "otp", "totp", "mfa", "jwt", "nonce", "cookie"}
    | {"crypt", "bcrypt", "encrypted", "sha", "senha", "hmac", "auth", "csrf", "ssn", "iban", "cvv", "cvc", "mdp"}
)
_PARTS = re.compile(
    r"passw|passphrase|passcode|kennwort|motdepasse|contrasena|wachtwoord|salasana|losenord|haslo|token"
    r"|secret(?!ar)|credential|md5|creditcard|cardnumber|securityanswer|securitystamp"
    r"|(api|access|private|session|activation|reset|signing|licen[cs]e|encryption)key|session(id|data)"
    r"|(recovery|backup|reset|verification|activation|confirmation)code"
)
_TABLES = re.compile(r"passw|token|secret(?!ar)|credential|oauth|apikey|(django|user|auth|login|web)sessions?$")
_VALUES = re.compile(
    r"\$(2[abxy]?|[156PHSy]|argon2\w*|scrypt|pbkdf2[\w-]*|apr1)\$\S{16,}"  # crypt's format
    r"|(pbkdf2|argon2|bcrypt|scrypt|SCRAM-SHA)[\w-]*[$:]\S{16,}|\{S?(SHA|MD5)\d*\}\S{16,}"
    r"|(md5|\*)?([0-9a-fA-F]{32}|[0-9a-fA-F]{40}|[0-9a-fA-F]{64}|[0-9a-fA-F]{128})"
    r"|eyJ[\w-]+\.[\w-]+\.[\w-]*|-----BEGIN [A-Z ]*PRIVATE KEY.*",
    re.DOTALL,
)


def is_secret_column(name: str) -> bool:
    words = words_of(name)
    is_a_hash = any("hash" in word and "hashtag" not in word for word in words)  # which "has_heating" is not
    return is_a_hash or not _WORDS.isdisjoint(words) or bool(_PARTS.search("".join(words)))


def is_secret_table(name: str) -> bool:
    return bool(_TABLES.search("".join(words_of(name))))


def is_secret_value(text: str) -> bool:
    return bool(_VALUES.fullmatch(text))
