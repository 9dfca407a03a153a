"""Encoding sRGB views as a film. Each writer yields the fraction done."""

import os
from collections.abc import Generator
from pathlib import Path
from uuid import UUID

import numpy as np
from PIL import Image

from inference.core.arrays import Pixels
from inference.io.colour import SRGB_CICP
from inference.io.isobmff import make_box

_FRAMES_PER_SECOND = 25
# From the XMP specification, part 3. In GIF, a descending ramp lets readers skip the raw packet.
_GIF_XMP_HEADER, _GIF_XMP_TRAILER = b"!\xff\x0bXMP DataXMP", bytes([1, *range(255, -1, -1), 0])
_MP4_XMP_UUID = UUID("be7acfcb-97a9-42e8-9c71-999491e3afac")
# FFmpeg's codes for the BT.709 matrix and for limited range.
_BT709_MATRIX, _LIMITED_RANGE = 1, 1


def write_gif(
    path: Path, views: list[Pixels], order: list[int], record: str, xmp: bytes
) -> Generator[float, None, None]:
    # One palette for the whole film, or still areas would flicker.
    palette = Image.fromarray(np.vstack(views[:: 1 + len(views) // 4])[::2, ::2]).quantize(255)
    frames = []
    for n, view in enumerate(views):
        yield n / len(views)
        frames.append(Image.fromarray(view).quantize(palette=palette, dither=Image.Dither.NONE))
    first, *rest = (frames[n] for n in order)
    first.save(
        path, append_images=rest, duration=1000 // _FRAMES_PER_SECOND, loop=0, comment=record
    )
    with path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        terminator = file.read()
        file.seek(-1, os.SEEK_END)
        file.write(_GIF_XMP_HEADER + xmp + _GIF_XMP_TRAILER + terminator)


def write_mp4(
    path: Path, views: list[Pixels], order: list[int], record: str, xmp: bytes
) -> Generator[float, None, None]:
    import av
    from av.video.reformatter import Interpolation

    # H.264 needs even sides.
    height, width = (n // 2 * 2 for n in views[0].shape[:2])
    with path.open("wb") as file, av.open(file, "w", format="mp4") as film:
        film.metadata["comment"] = record
        stream = film.add_stream("h264", _FRAMES_PER_SECOND, {"crf": "17", "preset": "fast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.color_primaries, codec.color_trc = SRGB_CICP
        codec.colorspace, codec.color_range = _BT709_MATRIX, _LIMITED_RANGE
        for n, view in enumerate(order):
            yield n / len(order)
            frame = av.VideoFrame.from_ndarray(views[view][:height, :width].copy(), "rgb24")
            frame = frame.reformat(
                format="yuv420p",
                dst_colorspace="ITU709",
                dst_color_range="MPEG",
                interpolation=Interpolation.AREA | Interpolation.ACCURATE_RND,
            )
            film.mux(stream.encode(frame))
        film.mux(stream.encode())
    with path.open("ab") as file:
        file.write(make_box(b"uuid", _MP4_XMP_UUID.bytes + xmp))
