import pytest

SCRIPT = "/static/app/map/map.js"


def test_a_static_file_is_compressed(client):
    assert client.get(SCRIPT, headers={"accept-encoding": "gzip"})["Content-Encoding"] == "gzip"


@pytest.mark.parametrize(("condition", "status"), [("if-none-match", 304), ("range", 206)])
def test_no_body_and_a_range_are_left_as_they_are(client, condition, status):
    """A browser asks for the first on its first visit, and a body there breaks the connection."""
    value = {"if-none-match": client.get(SCRIPT)["ETag"], "range": "bytes=0-999"}[condition]
    reply = client.get(SCRIPT, headers={"accept-encoding": "gzip", condition: value})
    assert (reply.status_code, reply.get("Content-Encoding")) == (status, None)
