"""Getting MediaPipe's models of faces, hands and people, on first use, into the cache directory.

They come from the last MediaPipe wheel that is known to hold them all. It is unpacked and never
installed: it needs Python 3.12 or older, and today's MediaPipe sends usage metrics to Google.
"""

import copy
import hashlib
import json
import logging
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inference.core.environment import get_cache_directory
from inference.core.errors import FaceturnError
from inference.io.files import atomic_write

_LOG = logging.getLogger(__name__)
_RELEASE = "0.10.14"
_SHA256 = "9b1e72d754cd9e1b4b88d80ec9ead2f1cbe8424b7f883d3bda53341b982a9f8b"
WHEEL_NAME = f"mediapipe-{_RELEASE}-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl"
ARCHIVE_NAME = f"mediapipe-{_RELEASE}-models.zip"
_PIP_OPTIONS = (
    "--no-deps --only-binary :all: --python-version 3.12 --platform manylinux2014_x86_64 "
    "--progress-bar raw --disable-pip-version-check --no-input --retries 2"
)
_PROGRESS_STEP_PERCENT = 25
_MODELS = {
    "detector": "face_detection/face_detection_full_range_sparse",
    "segmenter": "selfie_segmentation/selfie_segmentation",
    "palms": "palm_detection/palm_detection_full",
    "hand": "hand_landmark/hand_landmark_full",
    "mesh": "face_landmark/face_landmark_with_attention",
}
# Tensors of the mesh model: it is cut in two around the operators that only MediaPipe has.
_IMAGE, _MESH, _PRESENCE, _FEATURES = 0, 719, 710, 35
_WINDOWS, _REFINED = (199, 200, 201), (697, 700, 704, 703, 707)


def load_models() -> dict[str, bytes]:
    """From the cached archive. One that is missing or fails its CRCs is rebuilt."""
    path = get_cache_directory() / ARCHIVE_NAME
    try:
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in (*_MODELS, "refiner", "windows.json")}
    except (OSError, EOFError, KeyError, RuntimeError, ValueError, zipfile.BadZipFile):
        models = _fetch_models(path.parent)
    try:
        with atomic_write(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, data in models.items():
                archive.writestr(name, data)
    except FaceturnError as error:
        _LOG.warning("%s Set FACETURN_CACHE_DIR to keep the face models between runs.", error)
    return models


def _fetch_models(cache_directory: Path) -> dict[str, bytes]:
    """A wheel that the user has put into `cache_directory` spares the download."""
    with tempfile.TemporaryDirectory() as download_directory:
        if not (path := cache_directory / WHEEL_NAME).is_file():
            path = _download_wheel(Path(download_directory), cache_directory)
        if hashlib.sha256(path.read_bytes()).hexdigest() != _SHA256:
            raise FaceturnError(f"{path}: is not the file that Google published.")
        with zipfile.ZipFile(path) as wheel:
            models = {
                name: wheel.read(f"mediapipe/modules/{member}.tflite")
                for name, member in _MODELS.items()
            }
    return models | _cut_up(models["mesh"])


def _download_wheel(output_directory: Path, cache_directory: Path) -> Path:
    """With pip, so that the user's index, proxy and certificate settings apply."""
    _LOG.info("Downloading the face models (36 MB, once).")
    requirement, last_line, reported_percent = f"mediapipe=={_RELEASE}", "", 0
    pip = [sys.executable, "-m", "pip", "download", *_PIP_OPTIONS.split()]
    with subprocess.Popen(
        [*pip, "--dest", str(output_directory), requirement],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                last_line = line.strip() or last_line
                if progress := re.match(r"Progress (\d+) of ([1-9]\d*)", line):
                    percent = 100 * int(progress[1]) // int(progress[2])
                    if (
                        percent // _PROGRESS_STEP_PERCENT
                        > reported_percent // _PROGRESS_STEP_PERCENT
                    ):
                        _LOG.info("Downloading the face models: %d%%.", reported_percent := percent)
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        raise FaceturnError(
            f"{requirement}: the face models could not be downloaded ({last_line}); "
            f"without a network, put {WHEEL_NAME} into {cache_directory}."
        )
    (path,) = output_directory.iterdir()
    return path


def _cut_up(mesh: bytes) -> dict[str, bytes]:
    """The whole face's mesh, the refiner of its lips and eyes, and where that one looks."""
    from ai_edge_litert.schema_py_generated import ModelT
    from flatbuffers import flexbuffers

    model = ModelT.InitFromPackedBuf(mesh)
    windows = [
        flexbuffers.Loads(bytes(operator.customOptions))
        for operator in model.subgraphs[0].operators
        if model.operatorCodes[operator.opcodeIndex].customCode == b"Landmarks2TransformMatrix"
    ]
    return {
        "mesh": _part(model, [_IMAGE], [_MESH, _PRESENCE, _FEATURES]),
        "refiner": _part(model, _WINDOWS, _REFINED),
        "windows.json": json.dumps(windows).encode(),
    }


def _part(model: Any, inputs: Sequence[int], outputs: Sequence[int]) -> bytes:
    """A model of only those operators that lead from some tensors to others."""
    from flatbuffers import Builder

    part, graph = copy.copy(model), copy.copy(model.subgraphs[0])
    needed, kept = set(outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            kept.append(operator)
            needed |= set(operator.inputs) - set(inputs)
    graph.operators, graph.inputs, graph.outputs = kept[::-1], list(inputs), list(outputs)
    part.subgraphs = [graph]
    builder = Builder()
    builder.Finish(part.Pack(builder), b"TFL3")
    return bytes(builder.Output())
