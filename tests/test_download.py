"""Getting the corpus, from a server on loopback."""

import io
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relulab import corpus
from relulab.corpus import download

CORPUS = corpus.bundled()


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


GOOD = zipped({"SMSSpamCollection": CORPUS, "readme": "notes"})
BODIES = {
    "good": GOOD,
    "repacked": zipped({"other.txt": "x", "folder/SMSSpamCollection": CORPUS}, zipfile.ZIP_STORED),
    "page": b"\n<!DOCTYPE html><html>Down for maintenance</html>",
    "altered": zipped({"SMSSpamCollection": CORPUS + b"ham\tone more\n"}),
    "empty": zipped({"readme": "notes"}),
    "huge": bytes(download.MAX_BYTES + 1),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.strip("/")
        self.server.requests.append(name)
        if name == "busy":
            self.send_error(503)
            return
        body = BODIES.get(name, GOOD)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if name == "stall":
            time.sleep(1.5)
        elif name == "drip":
            for _ in range(40):
                self.wfile.write(b"x")
                time.sleep(0.1)
        else:
            self.wfile.write(body[:1000] if name == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.delenv("RELULAB_OFFLINE")
    monkeypatch.setenv("RELULAB_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.address = [], f"http://127.0.0.1:{running.server_port}/"
        running.handle_error = lambda *_: None  # the client hangs up on purpose
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize("name", ["good", "repacked"])
def test_a_good_download_is_cached_and_replaces_a_bad_cache(server, tmp_path, name):
    (tmp_path / corpus.MEMBER).write_bytes(b"left over")
    said = []
    for _ in range(2):
        assert download.fetch(server.address + name, False, said.append) == CORPUS
    assert (said, server.requests) == ([], [name])
    assert (tmp_path / corpus.MEMBER).read_bytes() == CORPUS


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("busy", "503"),
        ("page", "web page"),
        ("cut", "cut off"),
        ("stall", "timed out"),
        ("drip", "timed out"),
        ("altered", "SHA-256"),
        ("empty", "holds no SMSSpamCollection"),
        ("huge", "larger than"),
    ],
)
def test_a_failure_is_one_line_and_falls_back_without_caching(server, monkeypatch, tmp_path, name, reason):
    if reason == "timed out":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    said = []
    assert download.fetch(server.address + name, False, said.append) == CORPUS
    assert len(said) == 1 and reason in said[0] and "bundled copy" in said[0]
    assert not list(tmp_path.iterdir())


def test_a_failed_tls_handshake_falls_back(server):
    said = []
    assert download.fetch(server.address.replace("http", "https"), False, said.append) == CORPUS
    assert "bundled copy" in said[0]


def test_offline_makes_no_request(server, monkeypatch):
    assert download.fetch(server.address + "good", True, print) == CORPUS
    monkeypatch.setenv("RELULAB_OFFLINE", "1")
    assert download.fetch(server.address + "good", False, print) == CORPUS
    assert server.requests == []


def test_the_command_uses_a_mirror(server, command):
    outcome = command("train", "--url", server.address + "busy", "--epochs", 1, "--sweep", 0)
    assert outcome.status == 0 and "503" in outcome.out and server.requests == ["busy"]
