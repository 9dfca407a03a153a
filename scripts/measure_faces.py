"""Make `assets/mean_face.npy`, and print the yaw table of `inference/faces/face.py`.

python scripts/measure_faces.py DATA, where DATA holds the London and Pointing'04 sets.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import assets
from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.face import CHIN, FOREHEAD, LEFT_CHEEK, RIGHT_CHEEK, fit_mean_face
from inference.core.pose import Pose
from inference.detection import vision
from inference.detection.finding import settle_mesh
from inference.detection.tiles import MESH_MARGIN, make_whole_tile, search
from inference.io.reading import read_photo
from training.data.layouts import Shot, list_shots

# From between the cheeks to the pivot: about where the ear canals are.
_TO_PIVOT = np.array([0, 0.1, -0.06])


def detected(image: Pixels) -> list[Crop]:
    """An upright crop for each face that the detector sees in the whole image."""
    found = next(search(image, [make_whole_tile(image)], brighten=False))
    return [Crop(one.crop.centre, one.crop.side) for one in found]


def frontal_mesh(image: Pixels) -> Floats:
    """Read without the mean face, which `settle_mesh` needs."""
    found = detected(image)[0]
    centre, side = np.array(found.centre), found.side / MESH_MARGIN
    for _ in range(2):
        crop = Crop((centre[0], centre[1]), 1.5 * side)
        points = vision.read_mesh(crop.cut(image, vision.SIZE))
        assert points is not None
        mesh = crop.to_photo(points)
        low, high = mesh[:, :2].min(0), mesh[:, :2].max(0)
        centre, side = (low + high) / 2, (high - low).max()
    return (mesh - mesh.mean(0)) / np.linalg.norm(mesh[FOREHEAD] - mesh[CHIN])


def mean_face(shots: list[Shot]) -> Floats:
    """Of London's neutral fronts and their mirror images."""
    images = [read_photo(shot.path).rgb8 for shot in shots if shot.path.stem == "neutral_front"]
    mean = np.mean([frontal_mesh(image[:, ::step]) for image in images for step in (1, -1)], axis=0)
    return mean - (mean[LEFT_CHEEK] + mean[RIGHT_CHEEK]) / 2 - _TO_PIVOT


def yaw_readings(shots: list[Shot]) -> dict[float, float]:
    """The mesh's mean reading for each yaw that Pointing'04 asked of a level head."""
    readings = defaultdict(list)
    for shot in shots:
        if shot.kind == "pointing04" and shot.asked and shot.asked[0] and not shot.asked[1]:
            image = read_photo(shot.path).rgb8
            for found in detected(image)[:1]:
                mesh = settle_mesh(image, found)
                if mesh is not None:
                    read = Pose.of(fit_mean_face(mesh)[1]).yaw
                    readings[abs(shot.asked[0])].append(read * np.sign(shot.asked[0]))
    return {yaw: round(float(np.mean(readings[yaw])), 1) for yaw in sorted(readings)}


if __name__ == "__main__":
    training = [shot for shot in list_shots(Path(sys.argv[1])) if not shot.validation]
    np.save(assets.FOLDER / "mean_face.npy", mean_face(training).astype(np.float32))
    print(yaw_readings(training))
