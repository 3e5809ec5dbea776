"""Stand-in trees of the published sets, and scikit-learn's figures for a table of scores.

Each builder returns the truth as (path from the set's folder, is fake, group). The files hold no
pictures, since a table of scores needs none.
"""

import json

import numpy as np
from sklearn import metrics
from support.faces import write_csv

KINDS = ("auc", "ap", "eer", "log_loss", "brier", "ece")


def touch(root, truth):
    for name, *_ in truth:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return truth


def celeb_df(root, extra="", people=12):
    listed = [(f"Celeb-real/id{n}_0001.mp4", False, n) for n in range(people)]
    listed += [(f"YouTube-real/{n:05d}.mp4", False, f"y{n}") for n in range(3)]
    listed += [
        (f"Celeb-synthesis/id{n}_id{m}_0001.mp4", True, n) for n in range(people) for m in (40, 41)
    ]
    truth = [(name.replace("/", f"/{extra}"), *rest) for name, *rest in listed]
    truth = [(n.replace("YouTube", "Youtube") if extra else n, *rest) for n, *rest in truth]
    touch(root, [*truth, (f"Celeb-real/{extra}id50_0000.mp4",)])  # which is for training
    lines = [f"{int(not fake)} {name}\r\n" for name, fake, _ in listed]
    (root / "List_of_testing_videos.txt").write_text("".join(lines))
    return truth


def dfd(root, extra=""):
    real, fake = "original_sequences/actors", "manipulated_sequences/DeepFakeDetection"
    truth = [(f"{real}/c23/videos/{n:02d}__kitchen_pan.mp4", False, n) for n in range(1, 8)]
    truth += [
        (f"{fake}/c23/videos/{n:02d}_2{n % 2}__hall__AB{n}.mp4", True, n) for n in range(1, 9)
    ]
    touch(root, [(f"{fake}/c40/videos/01_02__hall__X.mp4",), (f"{fake}/masks/videos/01_2.mp4",)])
    return touch(root, truth)


def dfdc(root, extra=""):
    folder = "" if extra else "test/"
    names = {letter * 10 + ".mp4": n % 3 > 0 for n, letter in enumerate("abcdefghijklmn")}
    truth = touch(root, [(f"{folder}{extra}{name}", fake, name) for name, fake in names.items()])
    rows = [{"filename": name, "label": int(fake)} for name, fake in names.items()]
    write_csv(root / folder / "labels.csv", rows)
    return truth


def dfdc_train(root, extra=""):
    truth = []
    for part in range(3):
        entries = {f"r{part}{n}.mp4": {"label": "REAL", "split": "train"} for n in range(2)}
        entries |= {
            f"f{part}{n}.mp4": {"label": "FAKE", "original": f"r{part}{n % 2}.mp4"}
            for n in range(4)
        }
        folder = f"train/dfdc_train_part_{part}"
        own = [
            (f"{folder}/{extra}{n}", "original" in e, e.get("original", n))
            for n, e in entries.items()
        ]
        truth += touch(root, own)
        (root / folder / "metadata.json").write_text(json.dumps(entries))
    return truth


def dfdcp(root, extra=""):
    entries, truth = {}, []
    for n in range(100, 108):
        for name in (
            f"original_videos/{n}/{n}_A_001.mp4",
            f"method_A/{n}/{n}_A/900_{n}_A_001.mp4",
            f"method_B/{n}/{n}_C/901_{n}_C_002.mp4",
        ):
            fake, split = name.startswith("method"), "test" if n > 101 else "train"
            entries[name] = {"label": "fake" if fake else "real", "set": split}
            truth += touch(root, [(name.replace("/", f"/{extra}", 1), fake, n)]) * (split == "test")
    (root / "dataset.json").write_text(json.dumps(entries))
    return truth


def ffiw(root, extra=""):
    top = "FFIW10K-v1-release"
    touch(root, [(f"{top}/{p}/{extra}0.mp4",) for p in ("target_mask/val", "source/train")])
    parts = ("source", False), ("target", True)
    names = [(f"{top}/{p}/val/{extra}val_{n}.mp4", f, n) for p, f in parts for n in range(7)]
    return touch(root, names)


def uadfv(root, extra=""):
    truth = [(f"real/{extra}{n:04d}.mp4", False, n) for n in range(7)]
    return touch(root, truth + [(f"fake/{extra}{n:04d}_fake.mp4", True, n) for n in range(7)])


LAYOUTS = {
    "celeb-df": celeb_df,
    "dfd": dfd,
    "dfdc": dfdc,
    "dfdcp": dfdcp,
    "ffiw": ffiw,
    "uadfv": uadfv,
}


def scores_for(truth, seed=0, skill=0.25):
    """Probabilities by path, with ties, from a detector that is better than chance."""
    random = np.random.default_rng(seed)
    return {n: round(0.03 + skill * f + (0.94 - skill) * random.random(), 2) for n, f, *_ in truth}


def score_table(path, scores, key="path"):
    rows = [{key: name, "score": score} for name, score in scores.items()]
    return {"kind": "scores", "files": write_csv(path, rows)}


def protocol_of(dataset, networks, kinds=("auc",), level="video", **keys):
    columns = {
        f"{name}_{kind}": {"kind": kind, "network": name, "level": level}
        for name in networks
        for kind in kinds
    }
    return {"dataset": {"frames": 2, **dataset}, "networks": networks, "metrics": columns, **keys}


def reference(labels, scores):
    labels, scores = np.array(labels, int), np.array(scores, float)
    false, true, _ = metrics.roc_curve(labels, scores)
    bins = np.ceil(scores * 15 - 1e-9)
    return {
        "auc": 100 * metrics.roc_auc_score(labels, scores),
        "ap": 100 * metrics.average_precision_score(labels, scores),
        "eer": 100 * np.interp(0, false + true - 1, false),
        "log_loss": metrics.log_loss(labels, scores),
        "brier": metrics.brier_score_loss(labels, scores),
        "ece": sum(abs((scores - labels)[bins == b].sum()) for b in set(bins)) / len(bins),
    }


def figures(results, row="all", network="d", kinds=KINDS):
    return {kind: results.value(row, f"{network}_{kind}") for kind in kinds}
