import httpx
import pytest

from server.community.messages import HELLO, Nothing
from tests.support.installation import wait_until
from tests.support.nodes import TRAVELLER, Node


@pytest.mark.slow
def test_two_nodes_need_only_their_folders_and_ports(tmp_path, scripted):
    monaco, vaduz = Node("monaco", tmp_path / "a", None, WORKERS="2"), Node("vaduz", tmp_path / "b", None)
    monaco.load_places("places", ["Cafe Monaco"], "shared")
    with monaco, vaduz:
        assert 'Offered to any other node: "places" (file).' in monaco.server.log.read_text()
        assert "That is this node" in vaduz.run("community", "join", vaduz.url, succeeds=False).stderr
        joined = vaduz.run("community", "join", monaco.url.replace("127.0.0.1", "localhost"))
        assert ("Offered to any other node: nothing." in joined.stdout, joined.stderr) == (True, "")
        vaduz.finds("Cafe Monaco", TRAVELLER)
        wait_until(lambda: monaco.peers_up() == {vaduz.id})

        # Each on a new connection, so that both of its processes get some.
        stranger = scripted()
        signed = stranger.signed(HELLO, Nothing(), monaco)
        assert [stranger.post(HELLO, signed, monaco).status_code for _ in range(12)] == [200] + [409] * 11

        # Like a browser, this client sends a host's cookies to every port.
        with httpx.Client(trust_env=False, timeout=60) as browser:
            for node in (monaco, vaduz):
                link = node.server.log.read_text().partition("#setup=")[2].split()[0]
                account = {"name": node.name, "password": "correct horse battery", "link": link}
                browser.post(f"{node.url}/api/v1/accounts", json=account).raise_for_status()
            browser.delete(f"{vaduz.url}/api/v1/session")
            assert browser.get(f"{monaco.url}/api/v1/account").json()["name"] == "monaco"

        monaco.run("community", "block", vaduz.url)
        names, is_partial = vaduz.search("cafe", TRAVELLER)
        assert is_partial and "Cafe Monaco" not in names
