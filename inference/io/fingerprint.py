"""The digest by which a saved edit knows its photo."""

import hashlib
import io
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

from inference.core.arrays import Pixels
from inference.io.photo import apply_orientation


def compute_fingerprint(pixels: Pixels) -> str:
    """Of the pixels, so that tagging a photo or renaming it does not count as changing it."""
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()


def compute_0_6_fingerprint(path: Path) -> str | None:
    """As edits from 0.1.0 to 0.6.0 hold it, for a photo that `read_photo` has read.

    Those releases decoded CMYK, 10-bit and some TIFF photos to other samples than today's.
    """
    try:
        with Image.open(path) as image:
            is_16_bit = image.mode.startswith("I;16") or (
                image.format in ("PNG", "TIFF")
                and image.mode in ("RGB", "RGBA")
                and ";16" in str(image.tile)
            )
            image.load()
            if is_16_bit:
                stored = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
                bgr = np.atleast_3d(np.asarray(stored))
                pixels = bgr.take([2, 1, 0, 3][: max(3, bgr.shape[2])], 2, mode="clip")
            elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
                srgb = ImageCms.createProfile("sRGB")
                converted = ImageCms.profileToProfile(
                    image, io.BytesIO(profile), srgb, outputMode="RGB"
                )
                pixels = np.asarray(converted)
            else:
                pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
            orientation = image.getexif().get(ExifTags.Base.Orientation)
    except (OSError, ValueError, SyntaxError, cv2.error, ImageCms.PyCMSError):
        return None
    return compute_fingerprint(apply_orientation(pixels, orientation))
