"""Crops around a face."""

from inference.core.crop import Crop
from inference.core.face import Face
from inference.core.pose import Pose


def place_in_crop(crop: Crop, face: Face) -> Face:
    """The same face, placed in crop space."""
    pose = Pose(face.pose.yaw, face.pose.pitch, face.pose.roll - crop.roll)
    return Face(face.shape, pose, crop.from_photo(face.pivot), face.scale / crop.side)


def make_face_crop(face: Face, side: float, down: float = 0.0) -> Crop:
    """An upright crop `side` face heights wide, centred `down` face heights below the pivot."""
    x, y = face.pivot + face.scale * down * Pose(roll=face.pose.roll).rotation[:2, 1]
    return Crop((float(x), float(y)), side * face.scale, face.pose.roll)
