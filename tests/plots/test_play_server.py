"""The server of `rosenblatt play`: what it answers, and what it refuses."""

import json
import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

POINTS = [{"x": ["3", "3"], "y": 1}, {"x": ["4", "3"], "y": 1}, {"x": ["1", "1"], "y": -1}]


def ask(address, path="/run", body=None, headers=None, **setup):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    body = json.dumps({"setup": {"points": POINTS} | setup}) if body is None else body
    headers = {"Content-Type": "application/json"} | (headers or {})
    connection.request("POST" if body else "GET", path, body or None, headers)
    with connection.getresponse() as response:
        answer = response.status, response.read().decode()
    connection.close()
    return answer


def test_it_answers_its_own_page_only(address):
    port = urlsplit(address).port
    assert ask(address, headers={"Origin": address.rstrip("/")})[0] == 200
    assert ask(address, headers={"Host": f"localhost:{port}"})[0] == 200
    for headers in (
        {"Host": f"elsewhere.test:{port}"},
        {"Host": f"elsewhere.test:{port}", "Origin": f"http://elsewhere.test:{port}"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        assert ask(address, headers=headers)[0] == ask(address, "/", "", headers)[0] == 403
    assert ask(address, headers={"Content-Type": "text/plain"})[0] == 415


@pytest.mark.parametrize("path", ["/pyproject.toml", "/../README.md", "/download/../README.md"])
def test_it_serves_no_file(address, path):
    assert ask(address, path)[0] == 404
    assert ask(address, path, "")[0] in (404, 405)


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ({"points": POINTS * 200}, "up to 500 points"),
        ({"points": [*POINTS, {"x": ["1"], "y": 1}]}, "Point 4 should be x1, x2"),
        ({"points": [*POINTS, {"x": ["1", "two"], "y": 1}]}, "point 4 is 'two'"),
        ({"points": [*POINTS, {"x": ["1", "1e900"], "y": 1}]}, "40 digits"),
        ({"points": [{"x": [], "y": 1}, {"x": [], "y": -1}], "names": []}, "no columns"),
        ({"eta": "1e-900"}, "40 digits"),
        ({"w0": "1"}, "one value a feature"),
        ({"max_updates": "1000000"}, "max_updates"),
        ({"order": "clicked", "clicked": [0, 1]}, "Row 2 (counting from 1) is not a mistake"),
        ({"notation": "roman"}, "Choose bias"),
        ({"file": "README.md"}, "unknown field"),
    ],
)
def test_a_bad_setup_is_explained(address, setup, words):
    status, text = ask(address, **setup)
    assert status == 400
    assert words in text


@pytest.mark.parametrize("body", ["{", "[]", b"\xff", '{"setup": {"points": []}, "language": "x"}'])
def test_a_damaged_request_is_refused(address, body):
    assert ask(address, body=body)[0] == 400


@pytest.mark.parametrize(("length", "reply"), [(10**9, b"HTTP/1.1 400"), (100, b"")])
def test_a_huge_or_stalled_request_is_cut_off_while_others_are_answered(address, length, reply):
    place = urlsplit(address)
    with socket.create_connection((place.hostname, place.port), timeout=60) as connection:
        head = f"POST /run HTTP/1.1\r\nHost: {place.netloc}\r\nContent-Length: {length}\r\n\r\n"
        connection.sendall(head.encode())
        assert ask(address)[0] == 200
        assert connection.recv(12) == reply


def test_a_port_in_use_is_reported(address, command):
    result = command("play", "--no-browser", "--port", urlsplit(address).port)
    assert result.returncode == 1
    assert "Choose another" in result.stderr


def test_it_opens_on_a_file_with_its_own_names(playing, tmp_path):
    (path := tmp_path / "西瓜.csv").write_text(
        "密度,</script>,好瓜\n0.697,1/3,是\n0.243,0.267,否\n0.774,0.376,是\n", "utf-8"
    )
    with playing(path, "--lang", "zh", "--positive", "是") as address:
        page = ask(address, "/", "")[1]
        record = json.loads(re.search(r'id="record".*?>(.*?)</script>', page)[1])
        setup = record["presets"][0]["setup"]
        unit = json.loads(ask(address, **setup)[1])["unit"]
    assert record["language"] == "zh"
    assert setup["points"][0] == {"x": ["0.697", "1/3"], "y": 1}
    assert (unit["axes"], unit["classes"]) == (["密度", "</script>"], ["否 (−1)", "是 (+1)"])
