import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from scenetree.models.weights import Weights, WeightsError

CONTENTS = bytes(range(256)) * 8000
DIGEST = hashlib.sha256(CONTENTS).hexdigest()
TOY = Weights("Toy", "someone/toy", "a" * 40, len(CONTENTS), DIGEST)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        asked = self.headers.get("Range") if self.command == "GET" else None
        self.first = int(asked.removeprefix("bytes=").partition("-")[0]) if asked else 0
        self.send_response(206 if asked else self.server.status)
        if asked:
            self.send_header("Content-Range", f"bytes {self.first}-{TOY.size - 1}/{TOY.size}")
        self.send_header("X-Repo-Commit", TOY.revision)
        self.send_header("ETag", DIGEST)
        self.send_header("Content-Length", str(len(CONTENTS) - self.first))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENTS[self.first : self.server.breaks_at])
        if not self.server.stays_broken:
            self.server.breaks_at = None

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for huggingface.co, and an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status = [], 200
        server.breaks_at, server.stays_broken = None, False
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 500_000)
        monkeypatch.delenv("SCENETREE_MODELS", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_first_use_downloads_the_pinned_revision_with_progress(hub, capsys):
    assert TOY.find() is None
    assert not hub.requests
    reports = []
    assert TOY.read(lambda *report: reports.append(report)) == CONTENTS
    assert reports[0] == (0, TOY.size)
    assert reports[-1] == (TOY.size, TOY.size)
    assert len(reports) > 3
    assert reports == sorted(reports)
    assert (f"/someone/toy/resolve/{TOY.revision}/model.safetensors", None) in hub.requests
    assert capsys.readouterr().err == ""


def test_later_use_needs_no_network(hub):
    path = TOY.fetch()
    hub.requests.clear()
    assert TOY.fetch(lambda *_: pytest.fail("nothing is being downloaded")) == path
    assert not hub.requests


def test_an_interrupted_download_leaves_nothing_in_the_way(hub):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        TOY.fetch(interrupt)
    assert TOY.find() is None
    assert TOY.read() == CONTENTS


@pytest.mark.parametrize("stays_broken", [False, True])
def test_a_connection_that_breaks_halfway_never_gives_half_a_file(hub, monkeypatch, stays_broken):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    hub.breaks_at, hub.stays_broken = TOY.size // 2, stays_broken
    if stays_broken:
        with pytest.raises(WeightsError, match=r"download failed.*Try again"):
            TOY.read(lambda *_: None)
        assert TOY.find() is None
        hub.breaks_at = None
    reports = []
    assert TOY.read(lambda *report: reports.append(report)) == CONTENTS
    assert reports == sorted(reports) and reports[-1] == (TOY.size, TOY.size)


@pytest.mark.parametrize("trouble", ["offline", "refused"])
def test_a_failed_download_says_what_is_missing(hub, monkeypatch, trouble):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", trouble == "offline")
    hub.status = 403
    with pytest.raises(WeightsError, match=r"Toy \(2 MB\).*someone/toy.*SCENETREE_MODELS"):
        TOY.fetch()


@pytest.mark.parametrize("place", ["toy/model.safetensors", "model.safetensors"])
def test_a_named_folder_replaces_the_network(hub, tmp_path, monkeypatch, place):
    monkeypatch.setenv("SCENETREE_MODELS", str(tmp_path))
    with pytest.raises(WeightsError, match="are not in"):
        TOY.fetch()
    (tmp_path / place).parent.mkdir(exist_ok=True)
    (tmp_path / place).write_bytes(CONTENTS)
    assert TOY.read() == CONTENTS
    assert not hub.requests


def test_damaged_weights_are_refused(hub):
    TOY.fetch().write_bytes(CONTENTS[::-1])
    with pytest.raises(WeightsError, match="damaged"):
        TOY.read()
