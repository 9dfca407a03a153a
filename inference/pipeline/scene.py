"""A photo with its faces. Each head and plate is prepared when first needed, and only once."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from inference.core.allocator import release_freed_memory
from inference.core.arrays import Floats, Pixels
from inference.core.errors import FaceturnError
from inference.core.face import Face
from inference.detection.finding import Search, place_face, require_faces
from inference.editing.state import FaceEditState, changes_photo, with_the_rest
from inference.io.fingerprint import compute_fingerprint
from inference.io.photo import Photo
from inference.io.reading import read_photo
from inference.io.saving import DEFAULT_QUALITY, save_photo
from inference.layered.compositing.plate import Plate
from inference.layered.frame import Frame
from inference.layered.head import Head
from inference.networks.maps import NO_ABLATION, BlockAblation

if TYPE_CHECKING:
    from inference.layered.engine import Engine

type Region = tuple[slice, slice]
"""Rows, then columns."""

WHOLE_PHOTO: Region = slice(None), slice(None)
_KEPT_HEADS, _KEPT_PLATES = 8, 3


def _recalled[T](
    cache: OrderedDict[Hashable, T], key: Hashable, make: Callable[[], T], limit: int
) -> T:
    if key not in cache:
        if len(cache) == limit:
            cache.popitem(last=False)
        cache[key] = make()
    cache.move_to_end(key)
    return cache[key]


class Scene:
    def __init__(self, photo: Photo, needs_face: bool = True) -> None:
        self.photo = photo
        self.search = require_faces(photo) if needs_face else Search(photo.rgb8)
        self.first_faces = self.search.faces
        self._heads: OrderedDict[Hashable, Head] = OrderedDict()
        self._plates: OrderedDict[Hashable, Plate] = OrderedDict()

    @staticmethod
    def open(path: Path, needs_face: bool = True) -> "Scene":
        release_freed_memory()
        return Scene(read_photo(path), needs_face)

    @cached_property
    def fingerprint(self) -> str:
        return compute_fingerprint(self.photo.pixels)

    @property
    def faces(self) -> tuple[Face, ...]:
        """All of them, largest first."""
        return self.search.finish()

    def face(self, index: int) -> Face:
        if index == 0 and self.first_faces:
            return self.first_faces[0]
        if not 0 <= index < len(self.faces):
            found = "1 face" if len(self.faces) == 1 else f"{len(self.faces)} faces"
            raise FaceturnError(
                f"{self.photo.path}: has no face {index}; it has {found}, counted from 0."
            )
        return self.faces[index]

    def place(self, points: Floats) -> Face:
        return place_face(self.photo, points)

    def with_the_rest(self, states: Sequence[FaceEditState] = ()) -> tuple[FaceEditState, ...]:
        """These, then each detected face that none of them stands for."""
        return with_the_rest(states, self.faces)

    def head(self, state: FaceEditState) -> Head:
        def prepare() -> Head:
            # The same neighbours, however far the search has got.
            others = self.first_faces if self.search.is_large(state.face) else self.faces
            return Head.prepare(self.photo, state.face, others, state.strokes)

        return _recalled(self._heads, (state.face, state.strokes), prepare, _KEPT_HEADS)

    def plate(self, state: FaceEditState, scale: float = 1.0) -> Plate:
        head, scale = self.head(state), min(scale, 1.0)
        return _recalled(self._plates, (head, scale), lambda: head.plate(scale), _KEPT_PLATES)

    def render(
        self,
        engine: "Engine",
        state: FaceEditState,
        scale: float = 1.0,
        ablation: BlockAblation = NO_ABLATION,
    ) -> Frame:
        return engine.render(self.head(state), self.plate(state, scale), state.edit, ablation)

    def result(
        self,
        engine: "Engine",
        states: Sequence[FaceEditState],
        ablation: BlockAblation = NO_ABLATION,
    ) -> Pixels:
        """The whole photo, at its own size, with every edit in it."""
        release_freed_memory()
        frames = [self.render(engine, state, ablation=ablation) for state in back_to_front(states)]
        release_freed_memory()
        pixels = self.photo.pixels.copy()
        for frame in frames:
            frame.patch.paste(pixels)
        return pixels

    def get_head_region(self, state: FaceEditState) -> Region:
        return self.head(state).crop.bounds(self.photo.pixels.shape)

    def render_photo(
        self,
        engine: "Engine",
        states: Sequence[FaceEditState],
        ablation: BlockAblation = NO_ABLATION,
        region: Region = WHOLE_PHOTO,
    ) -> Photo:
        return replace(self.photo, pixels=self.result(engine, states, ablation)[region])

    def save(
        self,
        engine: "Engine",
        states: Sequence[FaceEditState],
        path: Path,
        quality: int = DEFAULT_QUALITY,
        ablation: BlockAblation = NO_ABLATION,
    ) -> None:
        save_photo(
            self.render_photo(engine, states, ablation), path, changes_photo(states), quality
        )


def back_to_front(states: Sequence[FaceEditState]) -> list[FaceEditState]:
    """Those that change the photo. The largest face is likely the nearest, so it comes last."""
    return sorted(
        (state for state in states if state.changes_photo), key=lambda state: state.face.scale
    )
