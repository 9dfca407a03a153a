"""The classes that the parser assigns to pixels."""

from enum import IntEnum


class PixelClass(IntEnum):
    """Values are channel indices in the parser's weights."""

    BACKGROUND = 0
    """Includes other people."""
    SKIN = 1
    """The face with its eyes, brows and mouth; the neck; a bald scalp."""
    EAR = 2
    HAIR = 3
    FACIAL_HAIR = 4
    HEADWEAR = 5
    GLASSES = 6
    CLOTHING = 7
    OCCLUDER = 8
    """A hand or an object in front of the person."""
