"""PSNR and SSIM outside the face, against scikit-image."""

import cv2
import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from support.clips import swaying
from support.faces import folder_protocol, orl, save

import hifibench
from hifibench.networks.network import Network

METRICS = {"psnr": {"kind": "background_psnr"}, "ssim": {"kind": "background_ssim"}}


def noisy(pixels):
    noise = np.random.default_rng(0).normal(3, 6, pixels.shape)
    return (pixels + noise).round().clip(0, 255).astype(np.uint8)


def test_both_equal_scikit_images_outside_the_face():
    target, box = swaying(0)[0], np.array([80.0, 50, 130, 110])
    swap = noisy(target)
    swap[50:110, 80:130] = 0
    ssim, error = (
        Network.named(kind).load_reference([], "cpu")([target], box).measure([swap])[0]
        for kind in ("ssim", "squared-error")
    )
    outside = np.ones(target.shape[:2], bool)
    outside[38:122, 70:140] = False
    expected = peak_signal_noise_ratio(target[outside], swap[outside])
    assert 10 * np.log10(255**2 / error) == pytest.approx(expected)
    how = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
    _, each = structural_similarity(target, swap, full=True, **how)
    outside[33:127, 65:145] = False
    assert ssim == pytest.approx(each[5:-5, 5:-5][outside[5:-5, 5:-5]].mean(), abs=1e-5)


def test_only_changes_outside_the_face_count(people):
    def in_face(source, target):
        target[90:130, 115:160] = noisy(target)[90:130, 115:160]
        return target

    methods = {"face": in_face, "all": lambda source, target: noisy(target)}
    protocol = folder_protocol(people, metrics=METRICS, methods={"floor": "copy-target"})
    results = hifibench.run(protocol, methods=methods)
    for method in ("floor", "face"):
        assert (results.value(method, "psnr"), results.value(method, "ssim")) == (100, 1)
    assert results.value("all", "psnr") == pytest.approx(20 * np.log10(255 / 45**0.5), abs=0.5)


def test_a_tight_crop_has_no_background(tmp_path):
    for person in (0, 4):
        save(tmp_path / f"{person}.png", cv2.resize(orl(person)[20:, 6:-6], (160, 184)))
    results = hifibench.run(folder_protocol(tmp_path, metrics=METRICS, methods={"m": "warp"}))
    assert results.summary["reason"].tolist() == ["the faces fill their targets' frames"] * 2
