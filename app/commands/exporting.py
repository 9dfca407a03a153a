"""`sweep`, `offsets`, `gates` and `grid`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.commands import options as o
from inference.core.errors import FaceturnError

if TYPE_CHECKING:
    from inference.editing.requests import Angles
    from inference.exports.subject import Subject
    from inference.layered.engine import Engine

QuantityName = Annotated[
    Literal["x", "y", "magnitude", "direction"],
    typer.Option(help="Of the mean of the nine offsets."),
]
ShareName = Annotated[Literal["total", "learned", "guide"], typer.Option(help="Whose offsets.")]
Limit = Annotated[
    float,
    typer.Option(min=0.01, max=100, callback=o.finite, help="The colour limit, in feature pixels."),
]
Width = Annotated[
    float,
    typer.Option(min=40, max=600, callback=o.finite, help="The figure's width in millimetres."),
]
FontSize = Annotated[float, typer.Option(min=3, max=30, callback=o.finite, help="In points.")]
OffsetsOff = Annotated[
    list[int] | None,
    typer.Option(min=1, max=11, metavar="BLOCK", help="Zero a block's offsets; repeatable."),
]
GateOff = Annotated[
    list[int] | None,
    typer.Option(min=1, max=11, metavar="BLOCK", help="Shut a block's gate; repeatable."),
]


def _subject(
    engine: "Engine",
    photo: Path,
    face: int,
    angles: "Angles",
    offsets_off: list[int] | None = None,
    gates_off: list[int] | None = None,
) -> "Subject":
    from inference.editing.state import FaceEditState
    from inference.exports.subject import Subject
    from inference.networks.maps import BlockAblation
    from inference.pipeline.scene import Scene

    scene = Scene.open(photo)
    ablation = BlockAblation(
        *(frozenset(n - 1 for n in off or ()) for off in (offsets_off, gates_off))
    )
    state = FaceEditState(scene.face(face), angles.edit(scene.face(face), photo))
    return Subject(engine, scene, state, ablation)


def sweep(
    photo: o.PhotoPath,
    output: o.Output,
    reach: Annotated[
        float | None,
        typer.Option(
            min=1,
            max=90,
            callback=o.finite,
            help="Degrees each way: 90 for a strip, 40 for a film.",
        ),
    ] = None,
    frames: Annotated[int, typer.Option(min=4, max=600, help="For a film, at 25 a second.")] = 60,
    size: Annotated[
        int, typer.Option(min=64, max=2048, help="A view's longer side, at most.")
    ] = 480,
    maps: Annotated[
        bool, typer.Option("--maps", help="Put the offsets and gates beside each view.")
    ] = False,
    keep_gaze: o.KeepGaze = False,
    quantity: QuantityName = "x",
    share: ShareName = "total",
    limit: Limit = 2.0,
    offsets_off: OffsetsOff = None,
    gate_off: GateOff = None,
    face: o.FaceIndex = 0,
    overwrite: o.Overwrite = False,
    model: o.Model = "default",
    device: o.Device = "auto",
) -> None:
    """Save a turn as .gif or .mp4, or a strip of 13 views as .png."""
    o.check_new(output, overwrite)
    from inference.editing.requests import Angles
    from inference.exports.options import Sweep
    from inference.exports.sweep import export_sweep
    from inference.layered.engine import Engine
    from inference.networks.inspection import OffsetView, Quantity, Share

    subject = _subject(Engine(model, device), photo, face, Angles(), offsets_off, gate_off)
    subject = replace(subject, state=subject.state.keeping_gaze(keep_gaze))
    view = OffsetView(Quantity(quantity), Share(share), limit) if maps else None
    o.run_with_progress("Turning", export_sweep(subject, output, Sweep(reach, frames, size, view)))


def offsets(
    photo: o.PhotoPath,
    output: o.Output,
    yaw: o.Yaw = None,
    pitch: o.Pitch = None,
    roll: o.Roll = None,
    relative: o.Relative = False,
    show: Literal["offsets", "gates", "both"] = "offsets",
    block: Annotated[int | None, typer.Option(min=1, max=11, help="Only this block.")] = None,
    quantity: QuantityName = "x",
    share: ShareName = "total",
    limit: Limit = 2.0,
    width_mm: Width = 180,
    font_size: FontSize = 7,
    offsets_off: OffsetsOff = None,
    gate_off: GateOff = None,
    face: o.FaceIndex = 0,
    overwrite: o.Overwrite = False,
    model: o.Model = "default",
    device: o.Device = "auto",
) -> None:
    """Save every block's offsets and gates as a .png, .svg or .pdf figure, or as .npz data."""
    o.check_new(output, overwrite)
    from inference.editing.requests import Angles
    from inference.exports.offsets import export_offsets
    from inference.exports.options import MapsFigure, Page, Show
    from inference.layered.engine import Engine
    from inference.networks.inspection import OffsetView, Quantity, Share

    angles = Angles(yaw, pitch, roll, relative)
    subject = _subject(Engine(model, device), photo, face, angles, offsets_off, gate_off)
    view = OffsetView(Quantity(quantity), Share(share), limit)
    figure = MapsFigure(Show(show), view, block and block - 1, Page(width_mm, font_size))
    o.run_with_progress("Drawing", export_offsets(subject, output, figure))


def gates(
    photo: o.PhotoPath,
    output: o.Output,
    width_mm: Width = 180,
    font_size: FontSize = 7,
    face: o.FaceIndex = 0,
    overwrite: o.Overwrite = False,
    model: o.Model = "default",
    device: o.Device = "auto",
) -> None:
    """Save each block's mean gate against yaw as a .pdf, .svg or .png plot, or a .csv table."""
    o.check_new(output, overwrite)
    from inference.editing.requests import Angles
    from inference.exports.gates import export_gates
    from inference.exports.options import Page
    from inference.layered.engine import Engine

    subject = _subject(Engine(model, device), photo, face, Angles())
    o.run_with_progress("Measuring", export_gates(subject, output, Page(width_mm, font_size)))


def grid(
    photos: Annotated[
        list[Path],
        typer.Argument(metavar="PHOTO...", readable=False, help="Photos, or folders of them."),
    ],
    output: o.Output,
    yaw: Annotated[
        list[float] | None, typer.Option(min=-90, max=90, help="A column's yaw; repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME|FILE", help="A column's model; repeatable.")
    ] = None,
    width_mm: Width = 180,
    font_size: FontSize = 7,
    overwrite: o.Overwrite = False,
    device: o.Device = "auto",
) -> None:
    """Save a labelled grid of photos by angles, or by models, as .png, .svg or .pdf."""
    o.check_new(output, overwrite)
    from inference.editing.requests import Angles
    from inference.exports.grid import MAX_GRID_PHOTOS, export_grid
    from inference.exports.options import GRID_YAWS, Page
    from inference.layered.engine import Engine

    sources = o.expand_directories(photos)
    if len(sources) > MAX_GRID_PHOTOS:
        raise FaceturnError(
            f"{output}: a grid holds {MAX_GRID_PHOTOS} photos at most, not {len(sources)}."
        )
    engines = [Engine(name, device) for name in model or ["default"]]
    yaws = [
        float(o.finite(angle) or 0) for angle in yaw or ([30] if len(engines) > 1 else GRID_YAWS)
    ]
    subjects = (_subject(engines[0], source, 0, Angles()) for source in sources)
    rows = (
        [replace(subject, engine=engine).at_yaw(angle) for angle in yaws for engine in engines]
        for subject in subjects
    )
    o.run_with_progress(
        "Turning", export_grid(rows, len(sources), output, Page(width_mm, font_size))
    )
