"""Folders and pair tables as people really have them."""

import shutil
import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.faces import LIGHT_METRICS, folder_protocol, frame_of, save, write_csv

import hifibench
from hifibench.cache.store import Cache
from hifibench.datasets.dataset import Dataset
from hifibench.protocol.loading import load_protocol

TABLE = """\
pair_id,source,target,light
007,p01.png,p00.png,dim
no,p02.png,p01.png,NA
1e3,p00.png,p02.png,
"""


def pairs_of(kind, **settings):
    return Dataset.named(kind, **settings).pair_table(Cache()).pairs


def touch(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def table_pairs(people, folder, content):
    (folder / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return pairs_of("pairs", table=folder / "t.csv", root=people)


def test_a_folder_for_each_person_with_litter(tmp_path):
    touch(
        tmp_path,
        [
            "b/1.JPG",
            "b/2.png",
            "a/x.jpeg",
            "c c/é.png",
            "a/._x.jpeg",
            "a/Thumbs.db",
            ".DS_Store",
            "__MACOSX/a.png",
            "notes.txt",
        ],
    )
    found = [
        (p.pair_id, p.target.file.path.name, p.source.file.path.name)
        for p in pairs_of("folder", root=tmp_path)
    ]
    assert found == [
        ("a_b", "x.jpeg", "1.JPG"),
        ("b_c c_00", "1.JPG", "é.png"),
        ("b_c c_01", "2.png", "é.png"),
        ("c c_a", "é.png", "x.jpeg"),
    ]
    assert [p.pair_id for p in pairs_of("folder", root=tmp_path, people=["a..b"], images=1)] == [
        "a_b",
        "b_a",
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["a.png", "a.jpg", "b.png"], "both name 'a'"),
        (["a.png", "b/1.png"], "holds both"),
        (["faces/a/1.png", "faces/b/1.png"], "is the dataset in"),
    ],
)
def test_ambiguous_folders(tmp_path, files, cause):
    with pytest.raises(hifibench.InputError, match=cause):
        pairs_of("folder", root=touch(tmp_path, files))


@pytest.mark.parametrize("total", [2, 5, 6, 606])
def test_table_three_pairs_i_with_n_minus_i_and_nobody_with_themselves(tmp_path, total):
    touch(tmp_path, [f"{i}.jpg" for i in range(1, total + 1)])
    pairs = load_protocol("cuhk", [("dataset.root", tmp_path)]).dataset.pair_table(Cache()).pairs
    partner = {int(pair.target_identity): int(pair.source_identity) for pair in pairs}
    assert list(partner) == list(range(1, total + 1))
    assert all(i != j for i, j in partner.items())
    assert all(j == total - i for i, j in partner.items() if i not in (total / 2, total))


def test_ffhq_pairs_the_first_thousand_with_the_next_in_the_official_folders(tmp_path):
    touch(
        tmp_path,
        [f"{i // 1000 * 1000:05d}/{i:05d}.png" for i in range(2100)] + ["masks/00000_hair.png"],
    )
    table = load_protocol("ffhq", [("dataset.root", tmp_path)]).dataset.pair_table(Cache())
    assert [pair.pair_id for pair in table.pairs] == [
        f"{i:05d}_{i + 1000:05d}" for i in range(1000)
    ]


def test_orl_is_repaired():
    files = {pair.target.file.path for pair in pairs_of("orl")}
    assert len(files) == 398
    assert {file.stat().st_size for file in files} == {len(b"P5\n92 112\n255\n") + 92 * 112}


def test_a_table_keeps_identifiers_as_text_and_further_columns_as_slices(people, tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    protocol = {"dataset": {"kind": "pairs", "table": tmp_path / "t.csv"}, "metrics": LIGHT_METRICS}
    results = hifibench.run(protocol, data=people, methods={"m": {"kind": "copy-source"}})
    assert results.pairs["pair_id"].tolist() == ["007", "no", "1e3"]
    assert results.pairs["light"].fillna("-").tolist() == ["dim", "NA", "-"]
    assert results.value("m", "id") == 100
    again = hifibench.run(
        {**protocol, "dataset": {"kind": "pairs", "table": _parquet(results, tmp_path)}},
        methods={"m": {"kind": "copy-source"}},
    )
    pd.testing.assert_frame_equal(again.summary, results.summary)


def _parquet(results, folder):
    results.pairs.to_parquet(folder / "pairs.parquet")
    return folder / "pairs.parquet"


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        "sep=;\n" + TABLE.replace(",", ";"),
        "My pairs,,,\n,,,\n" + TABLE,
        TABLE.replace("pair_id,source,target", "Pair ID,SOURCE,Target"),
        TABLE.replace("dim\n", "dim\n\n,,,\n") + "\n\n",
        TABLE.replace("\n", ",,\n"),
        TABLE.replace("007", '"007"').replace("p0", ".\\p0"),
    ],
)
def test_tables_as_spreadsheets_save_them(people, tmp_path, saved):
    assert table_pairs(people, tmp_path, saved) == table_pairs(people, tmp_path, TABLE)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (TABLE.replace("dim", "café").encode("cp1252"), "save it as 'CSV UTF-8'"),
        (TABLE.replace("pair_id", "id"), "no column pair_id"),
        (TABLE.replace("no,", "007,"), "several pairs have the pair_id 007"),
        (TABLE.replace("no,", "../no,"), "t.csv:3: the pair_id"),
        (TABLE.replace("p02", "gone"), "gone.png"),
        (TABLE.replace("no,p02.png", "no,"), "t.csv:3: no source"),
        (TABLE.replace("light", "source_identity"), "target_identity"),
        (TABLE.replace("light", "target_identiy"), "meant to be 'target_identity'"),
        (TABLE.replace("light", "source_id"), "meant to be 'source_identity'"),
        (TABLE.replace("light", "src_id"), "'src_id' meant to be 'source_identity'"),
        (TABLE.replace("light", "TgtID"), "'tgtid' meant to be 'target_identity'"),
        (TABLE.replace("light", "id-target"), "meant to be 'target_identity'"),
        (TABLE.replace("light", "Source Person ID"), "meant to be 'source_identity'"),
        (TABLE.replace("light", "identity"), "meant to be 'target_identity'"),
        (TABLE.replace("light", "target_frame"), "t.csv:2: target_frame is 'dim'"),
        (TABLE.replace("007,p01.png", "007,clip.mp4"), "needs a source_frame"),
        (TABLE.replace("p00.png,dim", "clip.mp4,dim"), "not there: .*clip.mp4"),
        (TABLE.replace("dim", "dim,more"), "t.csv:2: more cells"),
        (TABLE.replace("dim", '"dim'), "t.csv"),
        (TABLE.splitlines()[0], "no rows"),
    ],
)
def test_faulty_tables_name_the_cause(people, tmp_path, saved, cause):
    with pytest.raises(hifibench.InputError, match=cause):
        table_pairs(people, tmp_path, saved)


@pytest.mark.parametrize("column", ["target_age", "source_gender", "id", "video_id", "name"])
def test_other_columns_are_not_taken_for_identities(people, tmp_path, column):
    assert table_pairs(people, tmp_path, TABLE.replace("light", column))[0].slices[column] == "dim"


def named_table(first, second):
    return (
        "pair_id,source,target,source_identity,target_identity\n"
        f"a,p00.png,p01.png,{first},x\nb,p01.png,p02.png,x,{second}\n"
    )


@pytest.mark.parametrize(
    "names",
    [("62", "062"), ("P062", "p062"), ("p7", "p07"), ("62", "62.0"), ("Zo\xeb", "Zoe\u0308")],
)
def test_two_spellings_of_an_identity_are_refused(people, tmp_path, names):
    with pytest.raises(hifibench.InputError, match=r"t\.csv:3: the identities .* only in spelling"):
        table_pairs(people, tmp_path, named_table(*names))


@pytest.mark.parametrize("names", [("62", "620"), ("101", "11"), ("1.05", "1.5"), ("Zoe", "Zoë")])
def test_similar_identities_stay_apart(people, tmp_path, names):
    first, second = table_pairs(people, tmp_path, named_table(*names))
    assert (first.source_identity, second.target_identity) == names


@pytest.mark.parametrize(
    ("names", "targets", "expected"),
    [
        (("p{}", "p{}"), (1, 2, 3, 0), 100),
        (None, (1, 2, 3, 0), None),
        (("source {}", "target {}"), (1, 2, 3, 0), None),
        (None, (4, 5, 6, 7), 100),
    ],
    ids=["named", "unnamed", "named apart", "unnamed strangers"],
)
def test_retrieval_is_null_only_where_names_would_change_it(tmp_path, names, targets, expected):
    """Each swap is its source's person in the photograph that serves as their target."""
    rows = []
    for source, target in enumerate(targets):
        save(tmp_path / f"s{source}.png", frame_of(source, 1))
        save(tmp_path / f"t{target}.png", frame_of(target))
        save(tmp_path / f"ours/{source}.png", frame_of(source, left=83))
        rows.append({"pair_id": source, "source": f"s{source}.png", "target": f"t{target}.png"})
        if names:
            rows[-1]["source_identity"] = names[0].format(source)
            rows[-1]["target_identity"] = names[1].format(target)
    protocol = {
        "dataset": {"kind": "pairs", "table": write_csv(tmp_path / "t.csv", rows)},
        "metrics": {"id": LIGHT_METRICS["id"]},
        "methods": {"ours": {"kind": "files", "path": tmp_path / "ours"}, "floor": "copy-target"},
    }
    summary = hifibench.run(protocol).summary.set_index("method")
    assert summary.value["floor"] == 0  # misses that no name would mend
    if expected is None:
        assert pd.isna(summary.value["ours"])
        assert "add the columns source_identity and target_identity" in summary.reason["ours"]
    else:
        assert summary.value["ours"] == expected


def test_a_metrics_split_matches_in_any_case(people, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text(TABLE.replace("light", "split").replace("dim", "Test"))
    protocol = {
        "dataset": {"kind": "pairs", "table": table, "root": people},
        "metrics": {split: {"kind": "smd2", "split": split} for split in ("test", "Test")},
    }
    summary = hifibench.run(protocol, methods={"m": {"kind": "copy-target"}}).summary
    assert summary.n_scored.tolist() == [1, 1] and summary.value.nunique() == 1


@given(
    st.integers(0, len(TABLE)),
    st.integers(0, 8),
    st.binary(max_size=3) | st.text(',;"\n\r\0 .', max_size=4).map(str.encode),
)
def test_no_damaged_table_gives_anything_but_pairs_or_an_input_error(
    people, tmp_path_factory, at, cut, noise
):
    try:
        pairs = table_pairs(
            people,
            tmp_path_factory.getbasetemp(),
            TABLE[:at].encode() + noise + TABLE[at + cut :].encode(),
        )
    except hifibench.InputError as error:
        assert str(error)
    else:
        assert all(frame.file.path.is_file() for pair in pairs for frame in pair.frames)


def test_results_in_a_linked_read_only_tree_with_accents(tmp_path):
    names = ["André", "Zoë b"]
    for person, name in enumerate(names):
        save(tmp_path / "my faces" / f"{name}.png", frame_of(person))
        decomposed = unicodedata.normalize("NFD", f"{name}_{names[1 - person]}")
        save(tmp_path / "elsewhere" / f"{decomposed}.BMP", frame_of(1 - person))
    touch(tmp_path / "results", [".DS_Store", "._André_Zoë b.png", "log.txt"])
    (tmp_path / "results/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "results")
    for path in tmp_path.iterdir():
        path.chmod(0o555)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    results = hifibench.run(
        folder_protocol(tmp_path / "my faces"), methods={"m": tmp_path / "results"}
    )
    assert results.value("m", "id") == 100
    assert before == {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["p00_p01.png", "p00_p01.jpg"], "several files claim the pair p00_p01"),
        (["p01_p00.png"], "the target comes first"),
        (["notes.txt"], "no images or videos"),
    ],
)
def test_ambiguous_results(people, tmp_path, files, cause):
    with pytest.raises(hifibench.InputError, match=cause):
        hifibench.run(folder_protocol(people), methods={"m": touch(tmp_path, files)})


def test_a_series_of_results(people, tmp_path):
    for step in (900, 1000):
        (tmp_path / f"step-{step}").mkdir()
        shutil.copy(people / "p01.png", tmp_path / f"step-{step}/p00_p01.png")
    results = hifibench.run(folder_protocol(people), methods={"step-*": tmp_path / "*"})
    assert list(results.record.methods) == ["step-900", "step-1000"]


def test_ranges_of_people_go_by_value(tmp_path):
    touch(tmp_path, [f"{n}.png" for n in range(1, 31)])
    assert {
        int(p.target_identity) for p in pairs_of("folder", root=tmp_path, people="3..20")
    } == set(range(3, 21))


def test_frames_of_a_video_form_one_group_and_splits_ignore_case(people, tmp_path):
    table = "pair_id,target,video,split,target_name\na,p00.png,v,Test,x\nb,p01.png,v,test,y\n"
    assert {(p.group, p.slices["split"]) for p in table_pairs(people, tmp_path, table)} == {
        ("v", "test")
    }


def test_results_numbered_one_off_their_pairs_are_refused(people, tmp_path):
    table_pairs(people, tmp_path, "pair_id,target\n1,p00.png\n2,p01.png\n3,p02.png\n")
    protocol = {
        "dataset": {"kind": "pairs", "table": tmp_path / "t.csv"},
        "metrics": {"smd2": "smd2"},
    }
    with pytest.raises(hifibench.InputError, match="numbered from 0, but the pairs from 1"):
        hifibench.run(
            protocol, data=people, methods={"m": touch(tmp_path, ["0.png", "1.png", "2.png"])}
        )


def test_a_copy_of_the_source_is_not_another_frame_of_it(people, tmp_path):
    shutil.copytree(people, tmp_path / "copies")
    rows = [f"{n},{people}/p0{1 - n}.png,copies/p0{n}.png,{1 - n},{n}" for n in (0, 1)]
    (tmp_path / "t.csv").write_text(
        "\n".join(["pair_id,source,target,source_identity,target_identity", *rows])
    )
    metrics = {"id": {"kind": "id_retrieval", "network": "dlib", "gallery": "others"}}
    results = hifibench.run(
        {
            "dataset": {"kind": "pairs", "table": tmp_path / "t.csv"},
            "metrics": metrics,
            "methods": {"m": "copy-source"},
        }
    )
    assert "second frame" in results.summary.at[0, "reason"]


def test_no_picture_leaves_a_folder_in_silence(people, tmp_path):
    root = shutil.copytree(people, tmp_path / "people")
    save(root / "p06.HEIC", frame_of(6), quality=95)
    (root / "p07.cr2").write_bytes(b"a camera's raw file")
    save(root / "p08.jpg_large", frame_of(8), format="JPEG")
    (root / "readme.txt").write_text("no picture")
    results = hifibench.run(folder_protocol(root, methods={"m": "copy-source"}), only=["smd2"])
    assert results.samples["status"].tolist() == ["ok"] * 6 + ["excluded"] * 2
    assert "p07.cr2: not an image" in results.details["reason"].iloc[-1]
    assert (
        "1 pictures are left out, for their suffix or depth: p08.jpg_large." in results.record.notes
    )
