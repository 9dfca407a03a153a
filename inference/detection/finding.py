"""Finding the faces in a photo, however small, tilted or dark."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.errors import FaceturnError, NoFaceError
from inference.core.face import Face, fit_mean_face, landmarks_of, mean_face
from inference.core.framing import make_face_crop
from inference.core.pose import Pose
from inference.detection import vision
from inference.detection.placing import bend_to, fit_key_points, fit_pose
from inference.detection.profiles import fit_profile
from inference.detection.tiles import (
    MESH_MARGIN,
    Candidate,
    brightened,
    make_tile_pyramid,
    make_whole_tile,
    search,
)
from inference.io.photo import Photo

# A face that takes this share of the photo's longer side is its subject.
_LARGE = 0.1
# Scores: one that ends the search, one that needs no second look, and what that look must give.
_SURE, _CERTAIN, _SEEN_AGAIN = 0.7, 0.85, 0.4
# Without a mesh to confirm it, a detection must be this sure, and this far turned, to be a face.
_PROFILE_SCORE, _PROFILE_YAW = 0.6, 55
_MIN_FACE_PIXELS = 8
_MIRRORED_KEY_POINTS = [1, 0, 2, 3, 5, 4]


class _Reading(NamedTuple):
    face: Face
    score: float
    has_mesh: bool


class Search:
    """The search of an 8-bit RGB image. `faces` are those found so far, largest first.

    The finest tiles take most of the time. They hold nothing that could touch a large face, so if
    there is one, they wait for `go_on`.
    """

    def __init__(self, image: Pixels) -> None:
        self._image = image
        self._readings: list[_Reading] = []
        self.faces: tuple[Face, ...] = ()
        whole = make_whole_tile(image)
        *levels, self._waiting = make_tile_pyramid(image)
        coarse = [whole, *chain.from_iterable(levels)]
        upright = coarse + self._waiting
        self._look(coarse, False)
        if not any(self.is_large(known.face) and known.score > _SURE for known in self._readings):
            self.finish()
        # The detector misses a face that fills the photo, lies on its side, or is in deep shade.
        for tiles, brighten in (
            ([replace(whole, side=n * whole.side) for n in (2, 3.5)], False),
            ([replace(whole, roll=roll) for roll in (90, -90, 180)], False),
            (upright, True),
            ([replace(tile, roll=roll) for tile in upright[1:] for roll in (90, -90)], False),
        ):
            if any(known.score > _SURE for known in self._readings):
                break
            self._look(tiles, brighten)
        self._settle()

    def is_large(self, face: Face) -> bool:
        return face.scale > _LARGE * max(self._image.shape[:2])

    def go_on(self, at_once: int = vision.DETECTORS) -> Generator[float, None, None]:
        """Search the tiles that wait, a few at a step. The faces found before stay as they are."""
        candidates, tiles = [], self._waiting
        for n, found in enumerate(search(self._image, tiles, False, at_once)):
            candidates += found
            yield n * at_once / len(tiles)
        if self._waiting:
            self._waiting = []
            self._read_all(candidates)
            if self.faces:
                self._settle()

    def finish(self) -> tuple[Face, ...]:
        for _ in self.go_on(at_once=1 + len(self._waiting)):
            pass
        return self.faces

    def _look(self, tiles: list[Crop], brighten: bool) -> None:
        self._read_all([one for found in search(self._image, tiles, brighten) for one in found])

    def _read_all(self, candidates: list[Candidate]) -> None:
        for candidate in sorted(candidates, key=lambda found: -found.score):
            centre = np.array(candidate.crop.centre)
            if not any(
                known.has_mesh and known.score >= candidate.score and known.face.covers(centre)
                for known in self._readings
            ):
                self._readings += _read(self._image, candidate)

    def _settle(self) -> None:
        """One face for each place, from its best reading."""
        new: list[Face] = []
        for known in sorted(self._readings, key=lambda known: (not known.has_mesh, -known.score)):
            if not any(face.covers(known.face.mesh[:, :2].mean(0)) for face in (*self.faces, *new)):
                new.append(known.face)
        faces = [*self.faces, *(_on_outline(self._image, face) for face in new)]
        self.faces = tuple(sorted(faces, key=lambda face: -face.scale))


def find_faces(image: Pixels) -> list[Face]:
    """All the faces in an 8-bit RGB image, largest first."""
    return list(Search(image).finish())


def _read(image: Pixels, candidate: Candidate) -> Iterator[_Reading]:
    """The candidate's face, if it is one."""
    mesh = settle_mesh(image, candidate.crop)
    face = fit_key_points(candidate.key_points) if mesh is None else Face.from_mesh(mesh)
    is_profile = candidate.score > _PROFILE_SCORE and abs(face.pose.yaw) > _PROFILE_YAW
    if (mesh is not None or is_profile) and (
        candidate.score > _CERTAIN or _second_look(image, face, candidate.brightened) > _SEEN_AGAIN
    ):
        yield _Reading(face, candidate.score, mesh is not None)


def _look_at(
    image: Pixels, face: Face, side: float, step: int, brighten: bool = False
) -> tuple[float, Floats] | None:
    """The score and key points of the surest detection in the middle of a new framing, which is
    `side` face heights wide. With a `step` of -1, it is seen in a mirror."""
    crop = make_face_crop(face, side)
    cut = crop.cut(image, vision.SIZE, cv2.BORDER_CONSTANT)[:, ::step]
    for found in vision.detect(brightened(cut) if brighten else cut):
        if np.abs(found.centre / vision.SIZE - 0.5).max() < 0.6 / side:
            points = 0.5 + ((found.key_points + 0.5) / vision.SIZE - 0.5) * [step, 1]
            return found.score, crop.to_photo(points if step > 0 else points[_MIRRORED_KEY_POINTS])
    return None


def _second_look(image: Pixels, face: Face, brighten: bool) -> float:
    """The mean score in two new framings. Wheels and stars look like a face in only one."""
    looks = (_look_at(image, face, side, step, brighten) for side, step in ((3.0, 1), (4.5, -1)))
    return sum(look[0] for look in looks if look) / 2


def _read_both_ways(image: Pixels, face: Face) -> Face:
    """The detector reads a profile up to a sixth larger if it faces right than left."""
    points = []
    for side in (3.0, 4.5):
        plain, mirrored = (_look_at(image, face, side, step) for step in (1, -1))
        if plain and mirrored:
            points += [plain[1], mirrored[1]]
    return fit_key_points(np.mean(points, axis=0)) if points else face


def _on_outline(image: Pixels, face: Face) -> Face:
    """In a true profile, mesh and detector both put the face too far out; the outline does not."""
    yaw, has_mesh = face.pose.yaw, face.shape is not mean_face()
    if abs(face.pose.roll) > 30 or abs(yaw) < (85 if has_mesh else _PROFILE_YAW):
        return face
    read = _read_both_ways(image, face)
    near = replace(face, shape=mean_face(), scale=read.scale)
    return fit_profile(image, near, [math.copysign(85, yaw)], 0.014, read.landmarks) or face


def require_faces(photo: Photo) -> Search:
    found = Search(photo.rgb8)
    if not found.faces:
        raise NoFaceError(f"{photo.path}: no face was found in this photo.", photo.path)
    return found


def place_face(photo: Photo, points: Floats) -> Face:
    """The face whose five landmarks are `points`: its own mesh if one is there, else the mean."""
    height, width = photo.pixels.shape[:2]
    if not np.all((points > -0.5 * max(width, height)) & (points < 1.5 * max(width, height))):
        raise FaceturnError(f"{photo.path}: the source points lie far outside the photo.")
    face = fit_pose(landmarks_of(mean_face()), points) if points.std(0).sum() > 1 else None
    if (
        face is None
        or face.scale < _MIN_FACE_PIXELS
        or np.abs(face.landmarks - points).max() > 0.3 * face.scale
    ):
        raise FaceturnError(
            f"{photo.path}: the source points do not make a face; they go left eye, right eye, "
            "nose, left and right mouth corner, as the photo shows them."
        )
    mesh = settle_mesh(photo.rgb8, _around(face.mesh))
    if mesh is not None and np.abs(landmarks_of(mesh)[:, :2] - points).max() < 0.12 * face.scale:
        face = Face.from_mesh(mesh)
    return bend_to(face, points)


def settle_mesh(image: Pixels, crop: Crop) -> Floats | None:
    """The mesh (468, 3) in photo pixels. Each reading frames the next; the last are averaged."""
    readings = []
    for zoom in (1.0, 1.0, 1.0, 0.96, 1.04):
        crop = replace(crop, side=crop.side * zoom)
        cut = crop.cut(image, vision.SIZE)
        points = vision.read_mesh(cut)
        points = vision.read_mesh(brightened(cut)) if points is None else points
        if points is None:
            break
        readings.append(crop.to_photo(points))
        crop = _around(readings[-1])
    return np.mean(readings[2:], axis=0) if len(readings) > 2 else None


def find_irises(image: Pixels, face: Face) -> Floats:
    """(2, 2) in photo pixels. If they cannot be read, they are the middles of the eyes."""
    crop, middles = _around(face.mesh), face.landmarks[:2]
    read = vision.read_irises(crop.cut(image, vision.SIZE))
    if read is None or np.abs(crop.to_photo(read) - middles).max() > 0.07 * face.scale:
        return middles
    return crop.to_photo(read)


def _around(mesh: Floats) -> Crop:
    upright = Crop((0, 0), 1, Pose.of(fit_mean_face(mesh)[1]).roll)
    points = upright.from_photo(mesh[:, :2])
    low, high = points.min(0), points.max(0)
    x, y = upright.to_photo((low + high) / 2)
    return Crop((x, y), MESH_MARGIN * (high - low).max(), upright.roll)
