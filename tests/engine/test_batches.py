"""The GPU's way, a batch at a time in torch, gives the CPU's results. CI runs it on the CPU."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from skimage.data import astronaut
from support.faces import folder_protocol, frame_of, people_folder
from support.references import facenet_mtcnn
from torch.utils._python_dispatch import TorchDispatchMode

import hifibench
from hifibench.core import devices
from hifibench.core.precision import full_precision
from hifibench.core.workers import Workers
from hifibench.detectors.dfdc_b7 import DfdcCrop
from hifibench.detectors.ffpp_xception import FfppCrop
from hifibench.detectors.sbi import SbiCrop
from hifibench.faces.align import (
    ARCFACE_112,
    ARCFACE_CROP,
    QUALITY_CROP,
    paste_back,
    portrait,
    rim_mask,
    sharp_portrait,
)
from hifibench.faces.batch import FaceBatch, FrameBatch
from hifibench.faces.boxes import Square, UprightCrop
from hifibench.faces.cascade import Cascade
from hifibench.faces.device_crops import cut_batch, paste_batch
from hifibench.faces.face import Face
from hifibench.faces.finder import Finder
from hifibench.networks.cosface import SPHEREFACE_CROP
from hifibench.networks.deep3d import Deep3dCrop
from hifibench.networks.dinov2 import Dinov2Crop
from hifibench.networks.facenet import FaceNetCrop
from hifibench.networks.hopenet import HopenetCrop
from hifibench.networks.ringnet import RingNetCrop
from hifibench.networks.tddfa import TddfaCrop

CROPS = [
    *(ARCFACE_CROP, SPHEREFACE_CROP, QUALITY_CROP, portrait("ffhq", 48), Dinov2Crop()),
    *(sharp_portrait("ffhq", 64), replace(sharp_portrait("arcface", 128), beyond=1)),
    *(HopenetCrop(), Deep3dCrop(), FaceNetCrop(), RingNetCrop(), TddfaCrop()),
    *(
        DfdcCrop(),
        FfppCrop(),
        SbiCrop(),
        UprightCrop(Square(1.3), (64, 48)),
        UprightCrop(None, (32, 32)),
    ),
]
# These wait for the device, since the size or value of their result is needed at once.
WAITING = ("nonzero", "_local_scalar_dense", "nms")


def scattered_faces():
    """Faces of many sizes and angles, some of them over the frame's edge."""
    frames, random, faces = (
        [astronaut()[:400], astronaut()[::-1, ::-1][:400].copy()],
        np.random.default_rng(0),
        [],
    )
    for scale in (0.4, 0.7, 1, 1.5, 2.2, 3, 4, 5):
        turn = cv2.getRotationMatrix2D((0, 0), random.uniform(-30, 30), scale)[:, :2]
        faces.append(Face.around((np.array(ARCFACE_112) - 56) @ turn + random.uniform(0, 400, 2)))
    return frames, np.arange(len(faces)) % 2, faces


@pytest.mark.parametrize("crop", CROPS, ids=lambda crop: type(crop).__name__)
def test_a_batch_of_crops_is_what_opencv_and_pillow_cut(crop, device):
    frames, rows, faces = scattered_faces()
    with full_precision():
        steps = crop.steps(FaceBatch.of(faces, (512, 400)))
        found = cut_batch(FrameBatch(frames, device).tensor, rows, steps).cpu().numpy()
    for row, face, cut in zip(rows, faces, found, strict=True):
        difference = np.abs(crop(frames[row], face).astype(int) - cut)
        assert difference.mean() < 0.3 and np.quantile(difference, 0.99) <= 2


def test_a_batch_is_pasted_back_as_opencv_pastes_each(device):
    frames, rows, faces = scattered_faces()
    frames, crop, mask = (
        [frames[row] for row in rows],
        astronaut()[30:222, 130:322],
        rim_mask((192, 192)),
    )
    matrices = np.array([portrait("ffhq", 192).matrix(face) for face in faces])
    crops = torch.tensor(np.stack([crop] * 8), device=device)
    masks = torch.tensor(mask, dtype=torch.float32, device=device).expand(8, 1, -1, -1)
    with full_precision():
        found = paste_batch(crops, masks, FrameBatch(frames, device), matrices)
    for frame, matrix, pasted in zip(frames, matrices, found, strict=True):
        expected = paste_back(crop, frame, matrix).astype(int)
        assert np.abs(expected - frame).max() > 100
        assert np.abs(expected - pasted).max() <= 2


def test_a_batch_of_frames_has_facenet_pytorchs_faces(device, monkeypatch):
    monkeypatch.setattr(Cascade, "__call__", Cascade.unrefined)
    frames = [frame_of(person, left=20 + 9 * person) for person in range(12)]
    frames[3] = np.zeros_like(frames[3])
    frames[5][:, 128:] = frame_of(20, left=140)[:, 128:]
    # No candidate may cross an edge: facenet-pytorch stretches those, and the cascade pads them.
    frames = [np.pad(frame, [(48, 48), (48, 48), (0, 0)], "edge") for frame in frames]
    with full_precision():
        found = Finder.named("mtcnn").on_device(device)(FrameBatch(frames, device), range(1, 12))
    reference = facenet_mtcnn(min_face_size=len(frames[0]) / 9)
    for frame, faces in zip(frames[1:], found, strict=True):
        boxes, _, points = reference.detect(frame, landmarks=True)
        assert len(faces) == (0 if boxes is None else len(boxes))
        for face in faces:
            assert np.abs(points - face.points).max(axis=(1, 2)).min() < 0.01
    assert Counter(map(len, found))[1] > 7


def test_a_batched_run_gives_the_figures_of_a_plain_one(people, device, monkeypatch):
    protocol = folder_protocol(people, methods={"warp": "warp", "floor": "copy-target"})
    batched = hifibench.run(protocol, device=device, cache=False)
    monkeypatch.setattr(devices, "_UNBATCHED", ("cpu",))
    plain = hifibench.run(protocol, device="cpu")
    pd.testing.assert_frame_equal(batched.summary, plain.summary, atol=2e-3, rtol=2e-3)


class Counting(TorchDispatchMode):
    def __init__(self, calls):
        super().__init__()
        self.calls = calls

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        self.calls[function.__name__.partition(".")[0]] += 1
        return function(*arguments, **options or {})


def test_calls_and_waits_grow_with_batches_and_not_with_frames(tmp_path, device, monkeypatch):
    def count(people, batch_size):
        calls, root = Counter(), people_folder(tmp_path / f"{people}", people)

        def counted(self, work, items, ahead=0):
            for item in items:
                with Counting(calls):
                    done = work(item)
                yield done

        monkeypatch.setattr(Workers, "map", counted)
        protocol = folder_protocol(root, methods={"floor": "copy-target"})
        hifibench.run(protocol, device=device, batch_size=batch_size, cache=False)
        return calls.total(), sum(calls[name] for name in WAITING)

    few, many, split = count(4, 32), count(32, 32), count(32, 4)
    print(few, many, split)
    assert many == few and 0 < few[1] < 20
    assert split == (8 * few[0], 8 * few[1])
