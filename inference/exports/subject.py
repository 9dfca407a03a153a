"""What an export is of, and the record of that which every export carries."""

import json
from collections.abc import Generator, Iterable
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

from inference.core.arrays import Pixels
from inference.core.errors import FaceturnError
from inference.editing.state import FaceEditState
from inference.io.photo import convert_to_rgb8
from inference.io.saving import check_destination
from inference.io.xmp import SYNTHESIZED
from inference.layered.engine import Engine
from inference.layered.frame import Frame
from inference.networks.inspection import NO_BLOCKS
from inference.networks.maps import NO_ABLATION, BlockAblation, BlockMaps, Maps
from inference.networks.models import model_name
from inference.pipeline.scene import Scene

type Export = Generator[float, None, None]


@dataclass(frozen=True)
class Subject:
    engine: Engine
    scene: Scene
    state: FaceEditState
    ablation: BlockAblation = NO_ABLATION

    def at_yaw(self, yaw: float) -> "Subject":
        return replace(self, state=self.state.posed(replace(self.state.edit.pose, yaw=float(yaw))))

    def render(self, size: int) -> Frame:
        """With the head's region no larger than `size` px."""
        region = self.scene.get_head_region(self.state)
        scale = size / max(part.stop - part.start for part in region)
        return self.scene.render(self.engine, self.state, scale, self.ablation)

    def picture(self, size: int) -> Pixels:
        return self.convert_for_display(self.render(size).patch.region())

    def convert_for_display(self, pixels: Pixels) -> Pixels:
        """The photo's samples as the window shows them, in 8-bit sRGB, but over white."""
        return convert_to_rgb8(self.scene.photo.colour_space.convert_to_srgb(pixels), 255)

    def maps(self) -> Maps:
        return self.engine.maps(self.scene.head(self.state), self.state.edit, self.ablation)

    def blocks_of(self, maps: Maps) -> BlockMaps:
        if maps.blocks is None:
            raise FaceturnError(f"{self.engine.model}: {NO_BLOCKS[0].lower()}{NO_BLOCKS[1:]}")
        return maps.blocks

    def check(self, path: Path, suffixes: Iterable[str]) -> None:
        check_destination(path, [self.scene.photo.path], suffixes)

    @property
    def model_name(self) -> str:
        return model_name(self.engine.model)

    def record(self) -> dict[str, object]:
        """Names, never whole paths: a figure gets published."""
        return {
            "faceturn": version("faceturn"),
            "digital_source_type": SYNTHESIZED,
            "model": self.model_name,
            "weights_sha256": self.engine.digest,
            "photo": self.scene.photo.path.name,
            "source_landmarks": self.state.face.landmarks.round(2).tolist(),
            "edit": asdict(self.state.edit),
            **{
                name: sorted(n + 1 for n in blocks)
                for name, blocks in asdict(self.ablation).items()
            },
        }


def provenance(subject: Subject) -> str:
    return json.dumps(subject.record())
