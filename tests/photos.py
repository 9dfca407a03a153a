"""Public-domain faces from installed packages, and ways to arrange them."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import data

from app.sample import sample_photo
from inference.detection.finding import find_faces
from inference.io.photo import Photo
from inference.pipeline.scene import Scene

DRAWING_POINTS = [(165, 175), (235, 175), (200, 220), (172, 252), (228, 252)]


def astronaut():
    """Her head and shoulders, 400 px square."""
    return scaled(data.astronaut()[:266, 92:358], 1.504)


def hopper():
    return np.array(Image.open(sample_photo()))


def group():
    """Hopper on the left, larger; the astronaut on the right."""
    return np.hstack([scaled(hopper(), 2 / 3), astronaut()])


def faceless():
    return data.coffee()


def drawing():
    """Too plain a face for the detector. Only its nose is red."""
    pixels = np.full((400, 400, 3), 245, np.uint8)
    pixels[90:310, 115:285] = 60, 130, 60
    for x, y in DRAWING_POINTS:
        is_nose = (x, y) == DRAWING_POINTS[2]
        pixels[y - 5 : y + 6, x - 5 : x + 6] = (230, 20, 20) if is_nose else (200, 240, 255)
    return pixels


def scaled(pixels, factor):
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=method)


def written(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def read(path):
    with Image.open(path) as image:
        return np.array(image)


def scene_of(pixels):
    return Scene(Photo(pixels, Path("photo.png")))


def turned(scene, face=0, **angles):
    """The work that gives a face these angles."""
    state = scene.with_the_rest()[face]
    return state.posed(replace(state.face.pose, **angles))


def face_in(pixels):
    """A second detection, which knows nothing of the edit."""
    return find_faces(pixels)[0]


def changed(before, after):
    return (before != after).any(-1)


def with_a_bystander():
    """A large face, and at (2250, 200) one that only the finest tiles show."""
    pixels = np.full((1300, 2560, 3), 128, np.uint8)
    pixels[:1200, :1200] = scaled(astronaut(), 3)
    pixels[150:250, 2200:2285] = scaled(hopper(), 1 / 6)
    return pixels
