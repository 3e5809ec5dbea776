"""A small tree in FaceForensics++'s layout."""

import shutil

from support.faces import video_of, write_splits, write_video

# Each video's person, length and frame rate.
VIDEOS = {"000": (0, 47, 25), "003": (4, 31, 30), "012": (6, 23, 24), "026": (9, 40, 15)}
PAIRS = ("000_003", "003_000", "012_026", "026_012")


def original(root, name):
    return root / "original_sequences/youtube/c23/videos" / f"{name}.mp4"


def write_tree(root):
    """FaceSwap's videos are the targets' own, and Deepfakes' the sources'."""
    for name, (person, length, rate) in VIDEOS.items():
        write_video(original(root, name), video_of(person, length), rate)
    for method, copied in (("FaceSwap", 0), ("Deepfakes", 1)):
        folder = root / "manipulated_sequences" / method / "c23/videos"
        folder.mkdir(parents=True)
        for pair in PAIRS:
            shutil.copy(original(root, pair.split("_")[copied]), folder / f"{pair}.mp4")
    write_splits(root / "splits", train=[["003", "000"], ["001", "870"]], test=[["012", "026"]])
    return root
