"""The fetchers, against a server on loopback."""

import hashlib
import shutil
import sys
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from softcore import datasets
from softcore.datasets import public

INVENTED = b"u1 y\n0.5 0.25\n0.75 0.5\n"


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """The folder that stands in for the real host."""
    folder = tmp_path / "served"
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(public, "_HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


@pytest.fixture
def remote(served):
    path = served / public._SOURCES["debutanizer.txt"].path
    path.parent.mkdir(parents=True)
    path.write_bytes(INVENTED)
    return path


def test_a_file_is_downloaded_once(remote, tmp_path, monkeypatch):
    pinned = replace(
        public._SOURCES["debutanizer.txt"], sha256=hashlib.sha256(INVENTED).hexdigest()
    )
    monkeypatch.setitem(public._SOURCES, "debutanizer.txt", pinned)
    assert datasets.fetch_debutanizer(cache=tmp_path).y.tolist() == [0.25, 0.5]
    remote.unlink()
    assert datasets.fetch_debutanizer(cache=tmp_path).labs["reported_at"].to_list() == [8, 9]


@pytest.mark.usefixtures("remote")
def test_a_changed_file_is_refused(tmp_path):
    with pytest.raises(ValueError, match="hash"):
        datasets.fetch_debutanizer(cache=tmp_path)
    assert not (tmp_path / "debutanizer.txt").exists()


@pytest.mark.parametrize(
    ("fetch", "name", "shape", "credit"),
    [
        (datasets.fetch_debutanizer, "debutanizer.txt", (2394, 7), "Fortuna"),
        (datasets.fetch_sulfur, "sru.csv", (10081, 5), "Fortuna"),
        (datasets.fetch_polymer, "polymer_reactor.txt", (2564, 7), "APMonitor"),
    ],
)
def test_the_real_files_match_their_hashes(public_data, tmp_path, fetch, name, shape, credit):
    shutil.copy(public_data / name, tmp_path)
    data = fetch(lab_delay=1, cache=tmp_path)
    assert data.X.shape == shape
    assert len(data.labs) == len(data)
    assert credit in data.notes[0]


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(ModuleNotFoundError, match=r"softcore\[datasets\]"):
        datasets.fetch_debutanizer()
