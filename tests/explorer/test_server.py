"""The explorer answers this computer's own pages only."""

import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

from affectdyn.cli import main

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def status(address, path, **headers):
    connection = HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", path, headers=headers)
    found = connection.getresponse().status
    connection.close()
    return found


def test_other_sites_are_refused(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert status(address, "/") == 200
    assert status(address, "/", Host="other.invalid") == 400
    assert status(address, "/websocket/", Origin=address, **UPGRADE) == 101
    assert status(address, "/websocket/", Origin="http://other.invalid", **UPGRADE) == 403


def test_a_taken_port_is_explained(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["explore", "--no-browser", "--port", str(taken.getsockname()[1])]) == 1
    assert "is taken" in capsys.readouterr().err
