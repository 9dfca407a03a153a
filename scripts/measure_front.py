"""Make `assets/fronts.npz` from the fronts and profiles of London's training people.

python scripts/measure_front.py DATA
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from inference.core.arrays import Floats
from inference.core.face import Face, mean_face
from inference.core.framing import make_face_crop, place_in_crop
from inference.core.images import blur, inpaint_push_pull, resize_square, sample
from inference.core.pixels import convert_to_float32
from inference.detection.finding import require_faces
from inference.io.photo import Photo
from inference.io.reading import read_photo
from inference.layered.geometry.layout import GRID, face_triangles
from inference.layered.geometry.likeness import MODEL, Likeness, cues, edge_on, places_on_front
from inference.layered.geometry.raster import rasterise
from training.data.layouts import list_shots

_SIZE, _TRAITS, _RIDGE = 128, 16, 1.5


def face_of(photo: Photo) -> Face:
    return require_faces(photo).faces[0]


def unwrapped(photo: Photo) -> Likeness:
    face, size = face_of(photo), 2 * _SIZE
    crop = make_face_crop(face, 1.6)
    points = np.column_stack([places_on_front() * size - 0.5, mean_face()[:, 2]])
    where = rasterise(points, face_triangles(), crop.from_photo(face.mesh[:, :2]), (size, size))
    known = where[..., 0] > 0
    image = sample(convert_to_float32(crop.cut(photo.rgb8, 2 * size)), where)
    image = inpaint_push_pull(
        image * 0.5 / np.median(image[known], axis=0), known.astype(np.float32)
    )
    image = resize_square(image, _SIZE)
    # Averaging will wear the features down.
    image = 1.6 * image - 0.6 * blur(image, 2)
    return Likeness((image + image[:, ::-1]) / 2, (face.shape + face.mirrored().shape) / 2)


def pairs(root: Path) -> Iterator[tuple[Floats, Floats, Floats]]:
    """For each profile: its cues, and its front's left half and shape."""
    for shot in list_shots(root):
        if shot.kind == "london" and shot.asked == (0, 0) and not shot.validation:
            picture, shape = unwrapped(read_photo(shot.path))
            for path in sorted(shot.path.parent.glob(shot.path.name.replace("front", "*_profile"))):
                photo = read_photo(path)
                if edge_on(face := face_of(photo)) == 1:
                    crop = make_face_crop(face, 2)
                    told = cues(
                        convert_to_float32(crop.cut(photo.rgb8, GRID)), place_in_crop(crop, face)
                    )
                    yield told, picture[:, : _SIZE // 2], shape


def main(root: Path) -> None:
    """Ridge regression, cut down to the traits in which its guesses differ most."""
    told, pictures, shapes = map(np.array, zip(*pairs(root), strict=True))
    centred = told - told.mean(0)
    alike = centred @ centred.T
    mixes = np.linalg.solve(alike + _RIDGE * alike.diagonal().mean() * np.eye(len(told)), centred).T
    fronts = [(one - one.mean(0)).reshape(len(told), -1) for one in (pictures, shapes)]
    both = np.hstack([one / np.linalg.norm(one) for one in fronts])
    axes = np.linalg.svd(centred @ mixes @ both, full_matrices=False)[2][:_TRAITS]
    to_traits = mixes @ (both @ axes.T)
    to_traits /= (centred @ to_traits).std(0)
    traits = centred @ to_traits / len(told)
    pictures, shapes = (
        np.array(
            [one.mean(0), *np.tensordot(traits.T @ centred @ mixes, one - one.mean(0), 1)],
            np.float16,
        )
        for one in (pictures, shapes)
    )
    np.savez(
        MODEL,
        usual=told.mean(0),
        to_traits=to_traits.astype(np.float32),
        pictures=pictures,
        shapes=shapes,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
