"""The tensors that made a frame, and the blocks that may be switched off."""

from dataclasses import dataclass

from inference.core.arrays import Floats
from inference.core.crop import Crop

BLOCKS = 11
GEOMETRY_CHANNELS = 11


@dataclass(frozen=True)
class BlockAblation:
    """Blocks, counted from 0, that sample with no offsets, and blocks whose gate is held shut."""

    offsets_off: frozenset[int] = frozenset()
    gates_off: frozenset[int] = frozenset()


NO_ABLATION = BlockAblation()


@dataclass(frozen=True, eq=False)
class BlockMaps:
    """Offsets are in feature pixels, (x, y): from a pixel to the place that it samples."""

    learned_offsets: Floats
    """(11, 9, 2, H, W)."""
    guide_offsets: Floats
    """(11, 2, H, W): the guide's share, which all nine taps of a block have in common."""
    gates: Floats
    """(11, H, W), from 0 to 1."""

    @property
    def offsets(self) -> Floats:
        """(11, 9, 2, H, W): both shares together."""
        return self.learned_offsets + self.guide_offsets[:, None]


@dataclass(frozen=True, eq=False)
class Maps:
    """The tensors that made a frame. All cover `crop`, a square in photo space."""

    crop: Crop
    heatmaps: Floats
    """(10, h, w): the source's five landmarks, then the target's."""
    painted: Floats
    """(S, S): 0 where the frame shows the photo's own pixels, 1 where it is synthesized."""
    blocks: BlockMaps | None
    """None for a model that has no offsets or gates."""
