"""A certificate authority that can vouch for this machine and for nothing else."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from server.api.trust import AUTHORITY

AUTHORITY_LIFE = timedelta(days=3_650)
SERVER_LIFE = timedelta(days=800)  # iOS refuses more than 825. Each start issues a new one.
CLOCK_TOLERANCE = timedelta(days=1)


class Issued(NamedTuple):
    path: Path  # the server's key and certificate
    authority_is_new: bool


def issue(folder: Path, names: list[str]) -> Issued:
    """Phones have trusted the authority one by one, so it is kept as long as it covers the first name."""
    folder.mkdir(mode=0o700, exist_ok=True)
    key_path, certificate_path = folder / "authority.key", folder / AUTHORITY
    is_new = not (key_path.exists() and certificate_path.exists() and _still_serves(certificate_path, names[0]))
    if is_new:
        certificate_path.unlink(missing_ok=True)  # or an interruption could leave it beside another's key
        key = ec.generate_private_key(ec.SECP256R1())
        _write(key_path, _pem_of(key))
        _write(certificate_path, _authority(key, names).public_bytes(serialization.Encoding.PEM))
    signer = serialization.load_pem_private_key(key_path.read_bytes(), None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    authority = x509.load_pem_x509_certificate(certificate_path.read_bytes())
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = _for_server(key, [name for name in names if _covers(authority, name)], authority, signer)
    _write(folder / "server.pem", _pem_of(key) + certificate.public_bytes(serialization.Encoding.PEM))
    return Issued(folder / "server.pem", is_new)


def _still_serves(path: Path, name: str) -> bool:
    authority = x509.load_pem_x509_certificate(path.read_bytes())
    return _covers(authority, name) and authority.not_valid_after_utc > datetime.now(UTC) + timedelta(days=30)


def _covers(authority: x509.Certificate, name: str) -> bool:
    permitted = authority.extensions.get_extension_for_class(x509.NameConstraints).value.permitted_subtrees
    return _general_name(name, as_network=True) in (permitted or ())


def _general_name(name: str, *, as_network: bool) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_network(name) if as_network else ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _authority(key: ec.EllipticCurvePrivateKey, names: list[str]) -> x509.Certificate:
    subject = _named(f"Hereabouts at {names[0]}")
    only_signs = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    return (
        _builder(subject, subject, key, AUTHORITY_LIFE)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(only_signs, critical=True)
        .add_extension(x509.NameConstraints([_general_name(n, as_network=True) for n in names], None), critical=True)
        .sign(key, hashes.SHA256())
    )


def _for_server(
    key: ec.EllipticCurvePrivateKey, names: list[str], authority: x509.Certificate, signer: ec.EllipticCurvePrivateKey
) -> x509.Certificate:
    return (
        _builder(_named("Hereabouts server"), authority.subject, key, SERVER_LIFE)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([_general_name(n, as_network=False) for n in names]), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
        .sign(signer, hashes.SHA256())
    )


def _builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, life: timedelta
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - CLOCK_TOLERANCE, now + life
        )
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )


def _named(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text[:64])])


def _pem_of(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def _write(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".draft")
    draft.touch(0o600)
    draft.write_bytes(content)
    draft.replace(path)
