"""Protocols as people write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import hifibench as cli

import hifibench
from hifibench.protocol.loading import builtin_protocols, load_protocol

PLAIN = """\
dataset: {kind: folder, root: faces, people: [007, no, 1e3, 010]}
methods:
  007: {kind: files, path: out/é}
  no: {kind: copy-target}
metrics:
  id: {kind: id_retrieval, network: dlib, top_k: 2}
min_coverage: 0.5
"""


def write(folder, text, name="p.yaml"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def test_identifiers_stay_text_and_paths_follow_their_file(tmp_path):
    protocol = load_protocol(write(tmp_path, PLAIN))
    assert protocol.dataset.people == ("007", "no", "1e3", "010")
    assert list(protocol.methods) == ["007", "no"]
    assert protocol.methods["007"].path == tmp_path / "out/é"
    assert (protocol.name, protocol.metrics["id"].top_k, protocol.min_coverage) == ("p", 2, 0.5)


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        f"---\n\n{PLAIN}\n\n...\n".encode(),
        PLAIN.replace("out/é", "out\\é").encode(),
    ],
)
def test_as_windows_and_editors_save_it(tmp_path, saved):
    assert load_protocol(write(tmp_path, saved)) == load_protocol(write(tmp_path, PLAIN))


def test_extends_merges_removes_and_keeps_each_files_paths(tmp_path):
    write(tmp_path / "base", PLAIN)
    changes = """
        extends: ../base/p.yaml
        methods: {no: null, new: {kind: files, path: here}}
        metrics: {id: {gallery: sources}}
    """
    protocol = load_protocol(write(tmp_path / "mine", changes, "child.yaml"))
    assert protocol.dataset.root.resolve() == tmp_path / "base/faces"
    assert protocol.methods["new"].path == tmp_path / "mine/here"
    assert list(protocol.methods) == ["007", "new"]
    assert (protocol.name, protocol.metrics["id"].top_k, protocol.metrics["id"].gallery) == (
        "child",
        2,
        "sources",
    )


@pytest.mark.parametrize("name", builtin_protocols())
def test_built_in_protocols_load_by_either_name(name):
    assert load_protocol(name) == load_protocol(f"protocols/{name}.yaml")
    assert load_protocol(name).name == name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            PLAIN.replace("top_k", "topk"),
            "p.yaml:6: metrics.id: unknown key 'topk'; did you mean 'top_k'?",
        ),
        (
            PLAIN.replace("min_coverage", "min_covrage"),
            "p.yaml:7: unknown key 'min_covrage'; did you mean 'min_coverage'?",
        ),
        (PLAIN.replace("id_retrieval", "id_retreival"), "did you mean 'id_retrieval'?"),
        (PLAIN.replace("dlib", "dlip"), "did you mean 'dlib'?"),
        (PLAIN.replace("dlib", "dinov2"), "needs a network that gives identity"),
        (PLAIN.replace("0.5", "95"), "p.yaml:7: min_coverage"),
        (PLAIN.replace("  id:", "  status:"), "that name is taken"),
        (PLAIN + "min_coverage: 1", "p.yaml:8: the key 'min_coverage' appears twice"),
        (PLAIN.replace("  no:", "\tno:"), "line 4"),
        (PLAIN.encode("cp1252"), "not valid YAML"),
        ("extends: p.yaml", "leads back"),
        ("extends: ffp", "did you mean 'ffpp'?"),
        ("", "expected a YAML mapping"),
        ("dataset: !!python/object/apply:os.system [touch ran]", "not allowed"),
        ("dataset: {kind: 'os:system'}", "unknown kind"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, text, expected):
    error = cli("run", write(tmp_path, text), status=2).err
    assert "p.yaml" in error
    assert expected in error


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            ["--set", "dataset.imagse=2"],
            "--set dataset.imagse: dataset: unknown key 'imagse'; did you mean 'images'?",
        ),
        (["--set", "dataset.images"], "expected KEY=VALUE"),
        (["--set", "dataset.people=s99"], "unknown person 's99'"),
        (["--set", "metrics.pse=null"], "did you mean 'pose'?"),
        (["--only", "wrap"], "did you mean 'warp'?"),
        (["--method", "ours"], "expected NAME=PATH"),
        (["--device", "tpu"], "unknown device"),
    ],
)
def test_faults_on_the_command_line(arguments, expected):
    assert expected in cli("run", "demo", *arguments, status=2).err


def test_only_and_skip():
    def names(**choice):
        summary = hifibench.run(
            "demo",
            limit=1,
            set={
                "metrics.sum": {"kind": "overall", "terms": {"id": 1, "smd2": 2}},
                "metrics.frechet": None,
                "metrics.probe_auc": None,
            },
            **choice,
        ).summary
        return set(summary["method"]), set(summary["metric"])

    assert names(only=["warp"]) == ({"warp"}, {"id", "id_similarity", "pose", "smd2", "sum"})
    assert names(only=["sum"], skip=["warp"]) == (
        {"copy-target", "copy-source"},
        {"id", "smd2", "sum"},
    )
    assert names(skip=["dlib"])[1] == {"pose", "smd2"}


_PIECES = [
    "dataset",
    "kind",
    "folder",
    "methods",
    "metrics",
    "networks",
    "extends",
    "demo",
    "sweep",
    "x",
    "1",
    "null",
    ": ",
    "\n",
    "  ",
    "- ",
    "{",
    "}",
    "[",
    "]",
    ", ",
    "&a ",
    "*a",
    "<<",
    "? ",
    "!!binary ",
    "'",
]


@given(
    st.lists(st.sampled_from(_PIECES), max_size=12).map("".join),
    st.sampled_from(["", "extends: demo\n", "extends: demo\nmetrics:\n  id: "]),
)
def test_no_document_gives_anything_but_a_protocol_or_an_input_error(tmp_path_factory, text, start):
    path = write(tmp_path_factory.getbasetemp(), start + text, "fuzzed.yaml")
    try:
        assert load_protocol(path).dataset.kind
    except hifibench.InputError as error:
        assert ".yaml" in str(error)
