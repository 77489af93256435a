"""`serve --lan`, the proxy of deploy/, and `doctor`."""

import re
import ssl

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.verification import PolicyBuilder, Store, VerificationError

from server.config import certificates
from tests.support.caddy import caddy
from tests.support.installation import free_port

FROM_A_PHONE = {"x-forwarded-for": "192.168.1.50"}  # which the server believes of a connection from this machine


def test_a_phone_is_led_from_the_printed_address_to_https(installation):
    with installation.serve("--lan", "--host", "127.0.0.1", "--no-demo") as server:
        printed = server.log.read_text()
        assert "█" in printed
        assert server.http.get("/", headers=FROM_A_PHONE).headers["location"] == "/trust"
        for method, path in (("GET", "/api/v1/session"), ("GET", "/ingest/osmand?lat=1&lon=2"), ("POST", "/")):
            refused = server.http.request(method, path, headers=FROM_A_PHONE)
            assert (refused.status_code, "HTTPS" in refused.json()["detail"]) == (403, True)
        steps = server.http.get(re.search(r"http\S+/trust", printed)[0], headers=FROM_A_PHONE).text
        assert re.search(r"fingerprint is (.*)", printed)[1] in steps
        authority = server.http.get("/trust/hereabouts.crt", headers=FROM_A_PHONE).content
        context = ssl.create_default_context(cadata=authority)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        secure = re.search(r'href="(https://[^"]+)/"', steps)[1]
        assert httpx.get(f"{secure}/api/v1/session", verify=context, trust_env=False).json()["address"] == secure
        assert secure in installation.run("user", "invite").stdout
        assert re.search(r"ok +Certificate.*\nwarning +Push contact", installation.run("doctor").stdout)

    with installation.serve("--lan", "--host", "127.0.0.1", "--no-demo") as server:
        assert server.http.get("/trust/hereabouts.crt").content == authority
    assert (installation.data / "lan/authority.key").stat().st_mode & 0o077 == 0


def test_the_authority_cannot_vouch_for_another_site_even_with_its_key(tmp_path):
    certificates.issue(tmp_path, ["192.168.1.5", "box.local"])
    authority = x509.load_pem_x509_certificate((tmp_path / "authority.crt").read_bytes())
    stolen = serialization.load_pem_private_key((tmp_path / "authority.key").read_bytes(), None)

    def verify(name):
        forged = certificates._for_server(ec.generate_private_key(ec.SECP256R1()), [name], authority, stolen)
        subject = certificates._general_name(name, as_network=False)
        return PolicyBuilder().store(Store([authority])).build_server_verifier(subject).verify(forged, [])

    assert all(map(verify, ("192.168.1.5", "box.local")))
    for name in ("bank.example", "192.168.1.1", "other.local"):
        with pytest.raises(VerificationError):
            verify(name)


def test_the_authority_is_replaced_only_when_the_address_changes(tmp_path):
    starts = (["10.0.0.2"], ["10.0.0.2", "renamed.local"], ["10.0.0.3"])
    assert [certificates.issue(tmp_path, names).authority_is_new for names in starts] == [True, False, True]


def test_behind_caddy_the_doctor_is_content_and_no_query_reaches_the_log(quick_installation, tmp_path):
    installation = quick_installation()
    port, upstream = free_port(), free_port()
    address = f"https://localhost:{port}"
    installation.environment |= {"HEREABOUTS_URL": address, "HEREABOUTS_PUSH_CONTACT": "mayor@town.fi"}
    with caddy("Caddyfile", tmp_path, port, UPSTREAM=f"127.0.0.1:{upstream}") as (root, log):
        assert "Browsers will refuse" in installation.run("doctor", succeeds=False).stdout
        installation.environment["SSL_CERT_FILE"] = str(root)
        assert "answers with 502" in installation.run("doctor", succeeds=False).stdout
        proxy = httpx.Client(base_url=address, verify=ssl.create_default_context(cafile=root), trust_env=False)
        assert proxy.get("/api/v1/search?q=Lisbon").status_code == 502
        with installation.serve("--no-demo", port=upstream):
            assert proxy.get("/api/v1/search?q=Lisbon").json()["features"]
            verdicts = re.findall(r"^(\w+) +([\w ]+):", installation.run("doctor").stdout, re.MULTILINE)
    # Caddy's own certificates last for hours.
    assert verdicts == [("ok", "Address"), ("ok", "Websockets"), ("warning", "Certificate"), ("ok", "Push contact")]
    assert '"status":502' in log.read_text()
    assert "Lisbon" not in log.read_text()


def test_the_doctor_says_what_to_set(quick_installation):
    installation = quick_installation()
    installation.environment["HEREABOUTS_PUSH_CONTACT"] = "me@box.local"
    said = installation.run("doctor", succeeds=False).stdout
    assert "HEREABOUTS_URL" in said
    assert "Apple's service refuses" in said
    installation.environment["HEREABOUTS_URL"] = f"https://127.0.0.1:{free_port()}"
    assert "does not answer" in installation.run("doctor", succeeds=False).stdout
