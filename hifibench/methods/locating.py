"""Finding where a crop was cut from its target. The face differs, so what surrounds it decides."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from ..faces.align import ARCFACE_CROP, portrait
from ..faces.face import FaceImage, Size, size_of
from ..faces.warps import invert, resized, smooth_warp, transform

_COARSE, _FINE = 48, 192  # the longer side of the crop at the first and the last step
_ZOOMS = np.geomspace(0.9, 5, 30)  # a crop's longer side, in widths of the face's box
_FACE = np.array([56, 66]), np.array([39, 45])  # an ellipse on the arcface template
_FADE = 0.6  # of that ellipse, over which the weights rise
_LEAST_SEEN = 0.06  # of the crop must lie around the face and inside the frame
_FAINT = 2.0  # grey levels a pixel
_AGREES = 0.85  # the least correlation of the edges there. Other people's portraits reach 0.8
_STRAIN = 0.16  # in pixels of the fit. In another photograph of the person, the head has moved
_DOUBT = 0.5  # the largest standard error of a corner, in pixels of the fit

# How a matrix may change: by a similarity, or also by a stretch.
_AFFINE = np.eye(6).reshape(6, 2, 3)
_SIMILAR = np.stack([_AFFINE[0] + _AFFINE[4], _AFFINE[3] - _AFFINE[1], _AFFINE[2], _AFFINE[5]])


@dataclass(frozen=True)
class _Fit:
    matrix: Array
    agreement: float = 0.0
    doubt: float = np.inf
    strain: float = np.inf


def locate(crop: Pixels, target: FaceImage) -> Array | None:
    """The matrix from the target's pixels to the crop's, or None if no place clearly fits."""
    if min(size_of(crop)) < _COARSE // 2:
        return None
    scene = _Scene(crop, target)
    for starts in (scene.usual_places, scene.searched_places):
        fits = [scene.refined(start, _COARSE) for start in starts()]
        fit = max(fits, key=lambda fit: fit.agreement)
        middle, side = scene.finer_sides(fit.matrix)
        rough = scene.refined(fit.matrix, middle)  # at which a generator's blur matters less
        fit = scene.refined(rough.matrix, side)
        stretched = scene.refined(fit.matrix, side, _AFFINE)  # as a box that was made square is
        if 1 - stretched.agreement < 0.7 * (1 - fit.agreement):
            fit = scene.refined(stretched.matrix, side, _AFFINE)
        agrees = max(rough.agreement, fit.agreement) >= _AGREES
        if agrees and fit.strain <= _STRAIN and fit.doubt <= _DOUBT:
            return fit.matrix
    return None


class _Scene:
    def __init__(self, crop: Pixels, target: FaceImage) -> None:
        self._crop, self._face, self._pyramid = _grey(crop), target.face, [_grey(target.pixels)]
        self._size, self._frame_size = size_of(crop), size_of(target.pixels)

    def usual_places(self) -> Iterator[Array]:
        for template in (portrait("arcface", 112), portrait("ffhq", 112)):
            yield resized(template.matrix(self._face), template.size, self._size)
        yield resized(np.eye(2, 3), self._frame_size, self._size)

    def searched_places(self) -> list[Array]:
        """The best few of all sizes and shifts, upright, turned as the face is, or made square."""
        small, box, found = self._reduced(_COARSE * 2 // 3), self._face.box, []
        aligned, size = ARCFACE_CROP.matrix(self._face)[:, :2], size_of(small)
        squared = np.diag([1, (box[2] - box[0]) / (box[3] - box[1])])
        for turn in (np.eye(2), aligned / np.sqrt(np.linalg.det(aligned)), squared):
            for zoom in _ZOOMS:
                linear = turn * max(size) / (zoom * (box[2] - box[0]))
                matrix = np.column_stack([linear, size - linear @ (box[:2] + box[2:]) / 2])
                view = self._view(matrix, (2 * size[0], 2 * size[1]))
                _, best, _, at = cv2.minMaxLoc(cv2.matchTemplate(view, small, cv2.TM_CCOEFF_NORMED))
                matrix[:, 2] -= at
                found.append((best, resized(matrix, size, self._size)))
        return [matrix for _, matrix in sorted(found, key=lambda place: -place[0])[:5]]

    def finer_sides(self, matrix: Array) -> list[int]:
        """Up to the detail that both pictures have."""
        most = max(self._size) / max(1, np.sqrt(abs(np.linalg.det(matrix[:, :2]))))
        return [int(np.clip(most, _COARSE, side)) for side in (2 * _COARSE, _FINE)]

    def refined(self, start: Array, side: int, changes: Array = _SIMILAR) -> _Fit:
        """Gauss–Newton steps on the crop at this size, with a gain, an offset and a blur."""
        small = cv2.GaussianBlur(self._reduced(side), (0, 0), 1.2)
        size, margin = size_of(small), side // 4
        onto = resized(start, self._size, size)
        rows, columns = np.nonzero(trust := self._surroundings(onto, size))
        if len(rows) < _LEAST_SEEN * small.size:
            return _Fit(start)
        padding = np.array([(0, 0, margin)] * 2)
        view = self._view(onto + padding, (size[0] + 2 * margin, size[1] + 2 * margin))
        view = cv2.GaussianBlur(view, (0, 0), 1.0)
        wanted, edges, trust = (own[rows, columns] for own in (small, _edges(small), trust))
        points = np.column_stack([columns, rows, np.ones(len(rows))])
        corners = np.array([(x, y, 1) for x in (0, size[0]) for y in (0, size[1])])
        moves, corner_moves = ((changes @ own.T).T for own in (points, corners))
        back, look = np.eye(2, 3) + padding, np.array([1.0, 0.0, 0.0])
        for _ in range(20):
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            placed = cv2.warpAffine(view, back, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            slopes, bends = _edges(placed)[rows, columns], cv2.Laplacian(placed, -1)[rows, columns]
            seen = np.column_stack([placed[rows, columns], points[:, 2], bends])
            errors = wanted - seen @ look
            steps = np.einsum("nd,ndk->nk", look[0] * slopes, moves)
            jacobian = np.column_stack([steps, seen])
            # Cauchy's loss, scaled at the edges: a plain wall would make them all outliers.
            strength = np.square(slopes).sum(axis=1)
            spread = 0.5 + np.median(abs(errors[strength >= strength.mean()]))
            weighted = jacobian.T * trust / (1 + np.square(errors / (2 * spread)))
            inverse = np.linalg.pinv(weighted @ jacobian)
            step = inverse @ (weighted @ errors)
            look += step[-3:]
            back = back + back[:, :2] @ np.tensordot(step[:-3], changes, 1)
            if abs(corners @ (back - np.eye(2, 3) - padding).T).max() > 2 * margin:
                return _Fit(start)
            if abs(corner_moves @ step[:-3]).max() < 0.01:
                break
        matrix = invert(back) @ np.vstack([onto + padding, (0, 0, 1)])
        variances = np.einsum("cdk,kl,cdl->c", corner_moves, inverse[:-3, :-3], corner_moves)
        is_fixed = np.linalg.matrix_rank(weighted @ jacobian) == len(step)
        doubt = spread * np.sqrt(variances.max()) if is_fixed else np.inf
        tiles = 6 * (6 * rows // size[1]) + 6 * columns // size[0]
        strain = _strain(slopes, errors, trust**3, tiles)
        return _Fit(
            resized(matrix, size, self._size),
            _agreement(edges, slopes, trust**3),
            float(doubt),
            strain,
        )

    def _reduced(self, side: int) -> Array:
        width, height = (max(8, round(own * side / max(self._size))) for own in self._size)
        kernel = cv2.INTER_AREA if side <= max(self._size) else cv2.INTER_LINEAR
        return cv2.resize(self._crop, (width, height), interpolation=kernel)

    def _view(self, matrix: Array, size: Size) -> Array:
        level = max(0, int(-np.log2(abs(np.linalg.det(matrix[:, :2]))) / 2))
        while len(self._pyramid) <= level:
            self._pyramid.append(cv2.pyrDown(self._pyramid[-1]))
        return smooth_warp(self._pyramid[level], matrix * (2**level, 2**level, 1), size)

    def _surroundings(self, matrix: Array, size: Size) -> Array:
        """Weights for the crop's pixels that show the frame. A swap may reach past the face."""
        grid = np.stack(np.meshgrid(np.arange(size[0]), np.arange(size[1])), axis=-1)
        points = transform(grid, invert(matrix))
        inside = ((points >= 0) & (points <= np.subtract(self._frame_size, 1))).all(axis=-1)
        clear = cv2.erode(np.array(inside, np.uint8), np.ones((7, 7), np.uint8), borderValue=(0,))
        from_face = (transform(points, ARCFACE_CROP.matrix(self._face)) - _FACE[0]) / _FACE[1]
        return np.asarray(clear * ((np.linalg.norm(from_face, axis=-1) - 1) / _FADE).clip(0, 1))


def _grey(pixels: Pixels) -> Array:
    """The same for BGR, which is then reported as such."""
    return cv2.transform(pixels.astype(np.float32), np.array([[0.25, 0.5, 0.25]]))


def _edges(grey: Array) -> Array:
    return np.stack([cv2.Sobel(grey, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1))], axis=-1)


def _agreement(first: Array, second: Array, weights: Array) -> float:
    """Strong edges count little more than faint ones: any two heads' outlines are much alike."""
    a, b = (e / np.hypot(_FAINT, np.linalg.norm(e, axis=1, keepdims=True)) for e in (first, second))
    a, b = (own * np.sqrt(weights)[:, None] for own in (a, b))
    return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))


def _strain(slopes: Array, errors: Array, weights: Array, tiles: Array) -> float:
    """How far the tiles would move if each could: the root mean square, in pixels."""
    explained = 0.0
    for tile in np.unique(tiles):
        own = tiles == tile
        weighted = slopes[own].T * weights[own]
        pull = weighted @ errors[own]
        explained += pull @ np.linalg.solve(weighted @ slopes[own] + np.eye(2), pull)
    return float(np.sqrt(explained / (weights @ np.square(slopes).sum(axis=1) + 1e-6)))
