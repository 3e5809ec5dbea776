"""Fetching and adding weights, against a server on the loopback address."""

import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from parity import seeded
from support.cli import hifibench as cli
from support.faces import folder_protocol

import hifibench
from hifibench.datasets.ffpp import Splits
from hifibench.datasets.london import LondonSet
from hifibench.networks.tddfa import Tddfa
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
            self.send_response(200)
            self.send_header(
                "Content-Length", str(len(server.files[name]) + 99 * (name in server.broken))
            )
            self.end_headers()
            self.wfile.write(server.files[name])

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
    assert "val.json" in cli("weights", "fetch", "ffpp-splits", status=2).err
    assert stored_folder("ffpp-splits") is None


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
        "dataset: {kind: ffpp}\nmetrics: {pose: {kind: pose_error, network: hopenet}}"
    )
    outcome = cli("weights", "fetch", path, status=2)
    assert "ffpp-splits: ready" in outcome.out
    assert "hopenet_robust_alpha1.pkl" in outcome.err
    assert "hifibench weights add hopenet FILE" in outcome.err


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
