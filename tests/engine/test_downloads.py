"""Fetching and adding weights, against a server on the loopback address."""

import hashlib
import io
import itertools
import shutil
import threading
import zipfile
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from parity import seeded
from support.cli import hifibench as cli
from support.faces import folder_protocol

import hifibench
from hifibench.datasets.ffpp import Splits
from hifibench.datasets.london import LondonSet
from hifibench.detectors.ffpp_xception import FfppXception, FfppXceptionC40
from hifibench.networks.tddfa import Tddfa
from hifibench.weights import download
from hifibench.weights.catalogue import Download
from hifibench.weights.store import stored_folder

SPLITS = {
    "train.json": b'[["000", "001"]]',
    "val.json": b'[["002", "003"]]',
    "test.json": b'[["004", "005"]]',
}


@pytest.fixture
def server(empty_weights, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path[1:]
            server.requests.append(name)
            if name not in server.files:
                return self.send_error(404)
            content = server.files[name]
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.resumes else 0
            if start and next(server.busy, False):
                return self.send_error(503)
            self.send_response(206 if start else 200)
            if start:
                self.send_header(
                    "Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}"
                )
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            share = 0 if name in server.broken else next(server.shares, len(content))
            server.starts.append(start)
            with suppress(ConnectionError):
                self.wfile.write(content[start:][:share])

        def log_message(self, *_):
            pass

    def publish(plugin, files, hashed=True):
        """Point a catalogue entry at this server."""
        server.files |= files
        downloads = tuple(
            Download(
                name, server.url + name, hashlib.sha256(content).hexdigest() if hashed else None
            )
            for name, content in files.items()
        )
        monkeypatch.setattr(plugin, "weights", replace(plugin.weights, downloads=downloads))

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.broken, server.requests, server.publish = {}, set(), [], publish
    server.resumes, server.shares, server.starts = True, iter(()), []  # bytes before each drop
    server.busy = iter(())
    monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
    server.url = f"http://127.0.0.1:{server.server_port}/"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def stored(name):
    return {file.name: file.read_bytes() for file in stored_folder(name).iterdir()}


def test_a_fetch_shows_the_terms_and_happens_once(server):
    server.publish(Splits, SPLITS)
    assert "Terms: MIT" in cli("weights", "fetch", "ffpp-splits").err
    cli("weights", "fetch", "ffpp-splits")
    assert stored("ffpp-splits") == SPLITS
    assert server.requests == list(SPLITS)
    assert "ffpp-splits: ready\n" in cli("weights", "list").out


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut", "could not download"),
        ("gone", "404"),
        ("changed", "SHA-256"),
        ("page", "a web page"),
    ],
)
def test_a_broken_download_stores_nothing_and_the_next_one_goes_on(server, fault, cause):
    server.publish(Splits, SPLITS)
    if fault == "cut":
        server.broken.add("val.json")
    elif fault == "gone":
        del server.files["val.json"]
    else:
        server.files["val.json"] = (
            b"[]" if fault == "changed" else b"<!DOCTYPE html><p>Quota exceeded"
        )
    error = cli("weights", "fetch", "ffpp-splits", status=2).err
    assert cause in error
    assert "weights add ffpp-splits" in error
    assert stored_folder("ffpp-splits") is None
    server.broken.clear()
    server.files |= SPLITS
    cli("weights", "fetch", "ffpp-splits")
    assert stored("ffpp-splits") == SPLITS
    assert server.requests.count("train.json") == 1


def test_a_download_without_a_hash_must_load(server):
    server.publish(Splits, {**SPLITS, "val.json": b"nonsense"}, hashed=False)
    for _ in range(2):
        assert "The download is kept" in cli("weights", "fetch", "ffpp-splits", status=2).err
    assert stored_folder("ffpp-splits") is None
    assert server.requests == list(SPLITS)


LONG = {**SPLITS, "val.json": SPLITS["val.json"] + b" " * 6_000_000}


def test_a_download_goes_on_for_as_long_as_each_attempt_gets_further(server):
    server.publish(Splits, LONG)
    server.shares = itertools.repeat(600_000)
    cli("weights", "fetch", "ffpp-splits")
    assert stored("ffpp-splits") == LONG
    assert len(set(server.starts)) > 9


def test_the_next_command_resumes(server):
    server.publish(Splits, LONG)
    server.shares = itertools.chain([99, 3_000_000], itertools.repeat(0))
    assert "resumes" in cli("weights", "fetch", "ffpp-splits", status=2).err
    server.shares, server.starts = iter(()), []
    cli("weights", "fetch", "ffpp-splits")
    assert stored("ffpp-splits") == LONG
    assert max(server.starts) > 2_000_000


def test_a_busy_host_does_not_cost_what_has_arrived(server):
    server.publish(Splits, LONG)
    server.shares, server.busy = iter([99, 3_000_000]), iter([True] * 3)
    cli("weights", "fetch", "ffpp-splits")
    assert stored("ffpp-splits") == LONG
    assert max(server.starts) > 2_000_000


def test_a_host_that_cannot_resume_starts_again(server):
    server.publish(Splits, LONG)
    server.resumes, server.shares = False, iter([99, 3_000_000])
    cli("weights", "fetch", "ffpp-splits")
    assert stored("ffpp-splits") == LONG


def test_a_copy_stands_in_for_the_makers_address(server, monkeypatch):
    server.publish(Splits, SPLITS)
    moved = [replace(d, url=d.url + "-gone", copies=(d.url,)) for d in Splits.weights.downloads]
    monkeypatch.setattr(Splits, "weights", replace(Splits.weights, downloads=tuple(moved)))
    assert "third party's copy" in cli("weights", "fetch", "ffpp-splits").err
    assert stored("ffpp-splits") == SPLITS


def test_one_archive_gives_both_detectors_and_they_are_official(server, monkeypatch, tmp_path):
    seeded.write("ffpp-xception", tmp_path / "seeded")
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for plugin in (FfppXception, FfppXceptionC40):
            (file,) = plugin.weights.downloads
            archive.write(tmp_path / "seeded", f"faceforensics++_models_subset/{file.member}")
            local = (replace(file, url=server.url + "models.zip"),)
            monkeypatch.setattr(plugin, "weights", replace(plugin.weights, downloads=local))
    server.files["models.zip"] = content.getvalue()
    cli("weights", "fetch", "ffpp-xception")
    listed = cli("weights", "list").out
    assert "ffpp-xception: ready\n" in listed and "ffpp-xception-c40: ready\n" in listed
    assert server.requests == ["models.zip"]


def test_a_run_fetches_the_splits_that_its_columns_need(server, tree, tmp_path):
    server.publish(Splits, {f.name: f.read_bytes() for f in (tree / "splits").iterdir()})
    root = shutil.copytree(tree, tmp_path / "tree", ignore=shutil.ignore_patterns("splits"))
    protocol = {"dataset": {"kind": "ffpp"}, "metrics": {"m": {"kind": "smd2", "split": "test"}}}
    results = hifibench.run(protocol, data=root, methods={"floor": {"kind": "copy-target"}})
    assert results.summary.at[0, "n_scored"] == 20


def test_members_of_a_zip(server, monkeypatch):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in SPLITS.items():
            archive.writestr(f"splits/{name}", text)
    server.files["all.zip"] = content.getvalue()
    downloads = tuple(Download(name, server.url + "all.zip", member=name) for name in SPLITS)
    monkeypatch.setattr(Splits, "weights", replace(Splits.weights, downloads=downloads))
    cli("weights", "fetch", "ffpp-splits")
    assert stored("ffpp-splits") == SPLITS


def test_fetching_a_protocol_gets_what_it_can_and_says_where_the_rest_is(server, tmp_path):
    server.publish(Splits, SPLITS)
    (path := tmp_path / "p.yaml").write_text(
        "dataset: {kind: ffpp}\nmetrics: {id: {kind: id_retrieval, network: cosface}}"
    )
    outcome = cli("weights", "fetch", path, status=2)
    assert "ffpp-splits: ready" in outcome.out
    assert "ACC99.28.pth" in outcome.err
    assert "hifibench weights add cosface FILE" in outcome.err


def test_london_fetches_its_own_data_and_weights(server, shared):
    london = shared / "data/london"
    images = {
        f"{kind}_front/00{n}_0{code}.jpg": (london / kind / f"00{n}.jpg").read_bytes()
        for kind, code in (("neutral", 3), ("smiling", 8))
        for n in (1, 2)
    }
    server.publish(
        LondonSet,
        {
            **images,
            "london_info.csv": b"face_id,face_age,face_gender,face_eth\n001,NA,female,white\n",
        },
    )
    server.publish(
        Tddfa, {file.name: file.read_bytes() for file in (shared / "weights").glob("*120x120*")}
    )
    results = hifibench.run("london", only=["shape", "copy-source"])
    assert results.pairs["pair_id"].tolist() == ["001_002", "002_001"]
    assert results.pairs.at[0, "gender"] == "female"
    assert results.value("copy-source", "shape") == 0


def test_adding_another_networks_file_or_a_web_page(tmp_path, empty_weights):
    seeded.write("cosface", tmp_path / "weights.pth")
    assert (
        "This fits cosface"
        in cli("weights", "add", "hopenet", tmp_path / "weights.pth", status=2).err
    )
    (tmp_path / "page.pkl").write_text("\n<html><title>Sign in</title>")
    assert "a web page" in cli("weights", "add", "hopenet", tmp_path / "page.pkl", status=2).err
    assert stored_folder("hopenet") is None


def test_stored_weights_that_change_are_refused(people, shared, empty_weights):
    cli("weights", "add", "sface", shared / "weights/sface.onnx")
    protocol = folder_protocol(
        people,
        metrics={"id": {"kind": "id_retrieval", "network": "sface"}},
        methods={"m": "copy-source"},
    )
    assert hifibench.run(protocol).value("m", "id") == 100
    with (stored_folder("sface") / "sface.onnx").open("r+b") as file:
        file.seek(5_000_000)
        file.write(b"changed")
    with pytest.raises(hifibench.InputError, match="have changed since"):
        hifibench.run(protocol)
    assert (
        "FAILED sface" in cli("doctor", "demo", "--set", "metrics.id.network=sface", status=2).out
    )
    cli("weights", "add", "sface", shared / "weights/sface.onnx")
    assert hifibench.run(protocol).value("m", "id") == 100
