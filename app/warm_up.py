"""Fetch the face models and compile the numba kernels, ahead of their first use."""

import sys
from dataclasses import replace

import numpy as np

from app.process import log_to_stderr
from app.sample import sample_photo
from inference.core.errors import FaceturnError
from inference.core.face import Face
from inference.editing.edit import Edit
from inference.editing.state import FaceEditState
from inference.editing.strokes import Brush, Stroke
from inference.io.photo import convert_depth
from inference.io.reading import read_photo
from inference.layered.compositing.composite import separate
from inference.layered.engine import Engine, render_geometry
from inference.networks.models import DEFAULT_MODEL, SHIPPED_MODELS
from inference.pipeline.scene import Scene


def warm_up() -> None:
    photo = read_photo(sample_photo())
    engines = {model: Engine(model, "cpu") for model in SHIPPED_MODELS}
    for depth in (np.uint8, np.uint16):
        scene = Scene(replace(photo, pixels=convert_depth(photo.pixels, depth)))
        for engine in engines.values() if depth is np.uint8 else [engines[DEFAULT_MODEL]]:
            _draw(scene, engine, scene.faces[0], 35)
    exercise(Scene(photo), engines[DEFAULT_MODEL])
    if (on_gpu := Engine()).kernels:
        exercise(Scene(photo), on_gpu)


def exercise(scene: Scene, engine: Engine) -> None:
    """Draw frames that between them need every kernel, if the scene has a bare-eared front."""
    face = scene.faces[0]
    for yaw in (10, 35):
        _draw(scene, engine, face, yaw)
    # With what lies beside them brushed in, the ears count as covered by hair.
    _draw(scene, engine, face, -35, Stroke(Brush.TURN, face.scale, (tuple(face.pivot),)))
    # Read as a profile, it needs a mirror and a guessed front.
    grey = Scene(replace(scene.photo, pixels=scene.photo.pixels[..., :1].repeat(3, axis=2)))
    _draw(grey, engine, replace(face, pose=replace(face.pose, yaw=80)), 0)


def _draw(scene: Scene, engine: Engine, face: Face, yaw: float, *strokes: Stroke) -> None:
    edit = Edit(replace(face.pose, yaw=yaw))
    state = FaceEditState(face, edit, (*strokes, Stroke(Brush.RESTORE, 1, ((0, 0),))))
    patch, head, plate = scene.render(engine, state).patch, scene.head(state), scene.plate(state)
    patch.for_screen()
    patch.over(scene.photo.pixels)
    render_geometry(head, plate, edit)
    separate(head, plate, *engine.paint(head, edit)).behind.region()


if __name__ == "__main__":
    log_to_stderr()
    try:
        warm_up()
    except FaceturnError as error:
        sys.exit(str(error))
