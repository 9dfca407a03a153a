"""GDFace's gated deformable convolution block, and the stack of eleven that two models share."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.networks.deform import TAPS, deform_conv
from inference.networks.maps import BLOCKS, NO_ABLATION, BlockAblation

Operator = Callable[..., Tensor]
"""With the arguments of `deform_conv`."""
_GATE_WIDTH = 6
# Adam moves every weight at one rate. With larger pose features or a longer reach, that alone
# throws the late blocks' offsets across the image, and their gates shut for good.
POSE_STEP = 0.25
_REACH, _FAR_REACH = 0.5, 1.5


class Trace(NamedTuple):
    """What one block did. Offsets are in feature pixels, (x, y)."""

    learned_offsets: Tensor
    """(N, 9, 2, H, W)."""
    guide_offsets: Tensor | None
    """(N, 2, H, W), added to all nine taps."""
    gate: Tensor
    """(N, 1, H, W), from 0 to 1."""

    def copy(self) -> "Trace":
        return Trace._make(None if part is None else part.clone() for part in self)


class Guidance(NamedTuple):
    """The unturned portrait's features (N, C, H, W), and the flow (N, 2, H, W) back to them."""

    source: Tensor
    flow: Tensor


class GatedDeformableBlock(nn.Module):
    """Eq. 1 to 6. The pose features alone decide where the block samples, and how much it adds."""

    def __init__(
        self, width: int, pose_width: int, reach: float, deformable: bool, gated: bool
    ) -> None:
        super().__init__()
        self.reach, self.deformable, self.gated = reach, deformable, gated
        self.operator: Operator = deform_conv
        # One convolution holds Conv_c, the first layer of Conv_m, and the pose branch's own step.
        self.parts = [2 * TAPS, _GATE_WIDTH, pose_width]
        self.from_pose = nn.Conv2d(pose_width, sum(self.parts), 3, padding=1)
        self.to_gate = nn.Conv2d(_GATE_WIDTH, 1, 1)
        self.deform = nn.Conv2d(width, width, 3, padding=1)
        self.mix = nn.Conv2d(width, width, 1)
        with torch.no_grad():
            nn.init.kaiming_normal_(self.deform.weight)
            self.from_pose.weight[: 2 * TAPS] *= 0.1
            self.mix.weight *= 0.5

    def forward(
        self, image: Tensor, pose: Tensor, guidance: Guidance | None, moves: bool, opens: bool
    ) -> tuple[Tensor, Tensor, Trace]:
        """image: (N, C, H, W). pose: (N, P, H, W). With `guidance` it samples the source."""
        learned, gate, pose = self.steer(pose)
        if not (opens and self.gated):
            gate = torch.full_like(gate, float(opens))

        sampled, flow = guidance or (image, None)
        if moves and self.deformable:
            offsets = learned if flow is None else self.follow(learned, flow)
            deformed = self.operator(
                sampled, offsets, self.deform.weight, self.deform.bias
            )  # Eq. 2
        else:
            learned, flow = torch.zeros_like(learned), None
            deformed = self.deform(sampled)
        return self.merge(image, deformed, gate, bool(guidance)), pose, Trace(learned, flow, gate)

    def steer(self, pose: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The learned offsets, the gate, and the next block's pose features."""
        raw_offsets, hidden, step = self.from_pose(pose).split(self.parts, dim=1)
        learned = (self.reach * raw_offsets.float()).unflatten(1, (TAPS, 2))  # Eq. 1
        # Eq. 5, with a second layer: a sigmoid straight after a ReLU could never go below 0.5.
        gate = torch.sigmoid(self.to_gate(F.relu(hidden)))
        step = step.contiguous(memory_format=torch.channels_last).tanh()
        return learned, gate, torch.add(pose, step, alpha=POSE_STEP)

    def follow(self, learned: Tensor, flow: Tensor) -> Tensor:
        return learned + flow[:, None]

    def merge(self, image: Tensor, deformed: Tensor, gate: Tensor, from_source: bool) -> Tensor:
        """Eq. 6. What was sampled `from_source` is mixed with the image's own features."""
        deformed = deformed + image if from_source else deformed
        return torch.addcmul(image, gate, self.mix(F.relu(deformed, inplace=True)))


class BlockStack(nn.ModuleList):
    def __init__(
        self, width: int, pose_width: int, deformable: bool, gated: bool, far: Collection[int]
    ) -> None:
        """The blocks in `far` learn long offsets, and are the ones that take any guidance."""
        super().__init__(
            GatedDeformableBlock(
                width, pose_width, _FAR_REACH if n in far else _REACH, deformable, gated
            )
            for n in range(BLOCKS)
        )
        self.far = far

    def forward(
        self,
        image: Tensor,
        pose: Tensor,
        ablation: BlockAblation = NO_ABLATION,
        guidance: Guidance | None = None,
    ) -> tuple[Tensor, Tensor, list[Trace]]:
        traces = []
        for n, block in enumerate(self):
            moves, opens = n not in ablation.offsets_off, n not in ablation.gates_off
            image, pose, trace = block(
                image, pose, guidance if n in self.far else None, moves, opens
            )
            traces.append(trace)
        return image, pose, traces
