"""`edit`, `rotate` and `detect`."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.commands import options as o


def edit(
    photo: Annotated[
        Path | None,
        typer.Argument(metavar="[PHOTO]", readable=False, help="A photo, or a saved edit."),
    ] = None,
    model: o.Model = "default",
    device: o.Device = "auto",
) -> None:
    """Open the editor. This is what runs when no command is given."""
    from app.launch import run_editor

    raise typer.Exit(run_editor(photo, model, device))


def rotate(
    photos: Annotated[
        list[Path],
        typer.Argument(
            metavar="PHOTO...", readable=False, help="Photos, folders of them, or saved edits."
        ),
    ],
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="FILE|DIR/", help="A folder keeps the file names."),
    ],
    yaw: o.Yaw = None,
    pitch: o.Pitch = None,
    roll: o.Roll = None,
    relative: o.Relative = False,
    keep_gaze: o.KeepGaze = False,
    landmarks: Annotated[
        Path | None,
        typer.Option(
            metavar="F.json", readable=False, help="Five target points, in place of angles."
        ),
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(
            metavar="PHOTO", readable=False, help="Take this photo's pose, in place of angles."
        ),
    ] = None,
    source_landmarks: Annotated[
        Path | None,
        typer.Option(
            metavar="F.json",
            readable=False,
            help="The face's own five points, if it is missed or misread.",
        ),
    ] = None,
    face: o.FaceIndex = 0,
    crop: Annotated[
        bool, typer.Option("--crop", help="Save only the region around the head.")
    ] = False,
    layers: Annotated[
        bool, typer.Option("--layers", help="Also save head, background and paint mask as PNG.")
    ] = False,
    quality: Annotated[int, typer.Option(min=1, max=100, help="For JPEG, HEIC and AVIF.")] = 95,
    overwrite: o.Overwrite = False,
    model: o.Model = "default",
    device: o.Device = "auto",
) -> None:
    """Turn the head in each photo, and save it at the photo's size."""
    from app.batch import Batch, choose_request
    from inference.editing.requests import Angles
    from inference.io.json_files import read_landmarks
    from inference.pipeline.loading import load_engine

    def report_names(photo: Path, outputs: Sequence[Path]) -> None:
        """For the names that the user did not give."""
        if layers or outputs[0] not in (Path(output), Path(output, photo.name)):
            typer.echo(os.fsencode(f"{photo} -> {', '.join(map(str, outputs))}"))

    request = choose_request(Angles(yaw, pitch, roll, relative), landmarks, like)
    points = read_landmarks(source_landmarks) if source_landmarks else None
    engine = partial(load_engine, model, device)
    batch = Batch(request, engine, quality, points, face, crop, layers, overwrite, keep_gaze)
    steps = batch.run(
        o.expand_directories(photos),
        output,
        [like] if like else [],
        lambda error: print(error, file=sys.stderr),
        report_names,
    )
    if o.run_with_progress("Turning", steps):
        raise typer.Exit(1)


def detect(photo: o.PhotoPath) -> None:
    """Print each face's box, five landmarks and pose as JSON, largest face first."""
    from inference.detection.finding import require_faces
    from inference.io.reading import read_photo

    faces = [
        {
            "box": [round(edge, 1) for edge in face.box],
            "landmarks": face.landmarks.round(2).tolist(),
            **{name: round(angle, 2) for name, angle in asdict(face.pose).items()},
        }
        for face in require_faces(read_photo(photo)).finish()
    ]
    print(json.dumps({"faces": faces}))
