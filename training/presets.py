"""Named training recipes, and the papers' ablations of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from inference.core.errors import FaceturnError
from inference.networks.capg import CAPGConfig
from inference.networks.gdface import GDFaceConfig
from inference.networks.guided import GuidedConfig
from inference.networks.weights import Config

_WARM_UP = 100


def held_then_falling(step: int, steps: int) -> float:
    """Warms up, holds, and falls to a twentieth over the last half."""
    return min((step + 1) / _WARM_UP, 1.0, 0.05 + 1.9 * (1 - step / steps))


def constant(_step: int, _steps: int) -> float:
    return 1.0


def falling(step: int, steps: int) -> float:
    return 1 - step / steps


@dataclass(frozen=True)
class Preset:
    network: Config
    losses: Mapping[str, float]
    """Each loss's weight. One that is left out is not computed."""
    steps: int
    batch_size: int
    learning_rate: float
    discriminator_rate: float
    schedule: Callable[[int, int], float]
    """The share of both rates at a step, out of so many steps."""
    betas: tuple[float, float] = (0.5, 0.999)
    adversarial_from: float = 0.0
    """The share of the steps that pass before the discriminators join in."""
    discriminator_width: int = 32
    classifier: str = "resnet18"
    """For the default model: whose features judge its paint."""
    guessed_share: float = 0.0
    """For the default model: how many examples are turns that no photo shows."""
    refines_mesh: bool = False
    """For the default model: it learns from the 3D head's renders."""
    real_share: float = 0.5
    """For the papers' models: how many pairs are two real photos. The rest are profiled."""

    def without(self, *losses: str) -> "Preset":
        return replace(self, losses={k: v for k, v in self.losses.items() if k not in losses})


def _pretraining(preset: Preset, losses: Mapping[str, float], steps: int) -> Preset:
    """Fast and without discriminators: the papers' own rates need days to leave a blur."""
    return replace(
        preset,
        losses=losses,
        steps=steps,
        batch_size=8,
        learning_rate=1e-3,
        schedule=held_then_falling,
        betas=(0.9, 0.99),
        real_share=0.12,
    )


def _on_a_gpu(preset: Preset, more: Mapping[str, float]) -> Preset:
    """At the rates of pretraining, with the discriminators too."""
    adversarial = {"adversarial_identity": 0.1, "adversarial_pose": 0.1}
    losses = {"pixel": 10, "landmarks": 10, **adversarial, **more}
    return replace(
        _pretraining(preset, losses, 12000),
        batch_size=32,
        learning_rate=6e-4,
        discriminator_rate=3e-4,
        betas=(0.8, 0.99),
        discriminator_width=32,
    )


_GDFACE = Preset(
    GDFaceConfig(),
    {
        "adversarial_identity": 5,
        "adversarial_pose": 5,
        "pixel": 10,
        "identity": 0.01,
        "shape": 10,
        "variation": 1e-4,
    },
    steps=20000,
    batch_size=16,
    learning_rate=1e-4,
    discriminator_rate=1e-4,
    schedule=constant,
    discriminator_width=16,
)
_CAPG = Preset(
    CAPGConfig(),
    {
        "pixel": 10,
        "adversarial_identity": 0.1,
        "adversarial_pose": 0.1,
        "identity": 0.02,
        "variation": 1e-4,
    },
    steps=20000,
    batch_size=16,
    learning_rate=2e-4,
    discriminator_rate=2e-4,
    schedule=falling,
    discriminator_width=16,
)
_DEFAULT = Preset(
    GuidedConfig(),
    {
        "colour": 1.0,
        "lattice": 8.0,
        "alpha": 0.15,
        "features": 0.35,
        # At 0.05 it leaves stripes on bald heads, and paints no better.
        "adversarial": 0.02,
        "drift": 6.0,
        "match": 3.0,
        "outline": 1.5,
        "light": 1.0,
        "bending": 1000.0,
        "upkeep": 0.05,
    },
    steps=10000,
    batch_size=8,
    learning_rate=1e-3,
    discriminator_rate=4e-4,
    schedule=held_then_falling,
    betas=(0.8, 0.99),
    adversarial_from=0.5,
)
PRESETS = {
    "default": _DEFAULT,
    "default-likeness": replace(
        _DEFAULT,
        losses={**_DEFAULT.losses, "likeness": 6.0},
        steps=6000,
        batch_size=4,
        learning_rate=7e-4,
        adversarial_from=0.0,
    ),
    "mesh": replace(
        _DEFAULT,
        losses={
            **_DEFAULT.without("lattice", "alpha", "features", "adversarial").losses,
            "likeness": 6.0,
        },
        steps=6000,
        batch_size=4,
        learning_rate=7e-4,
        refines_mesh=True,
    ),
    "default-gpu": replace(
        _DEFAULT,
        losses={**_DEFAULT.losses, "likeness": 6.0, "texture": 0.1, "adversarial": 0.05},
        steps=40000,
        batch_size=32,
        adversarial_from=0.0,
        discriminator_width=64,
        classifier="vgg16",
        guessed_share=0.25,
    ),
    "gdface": _GDFACE,
    "gdface-256": replace(_GDFACE, network=GDFaceConfig(size=256)),
    "gdface-pretrain": _pretraining(
        _GDFACE, {"pixel": 10, "landmarks": 10, "shape": 10, "flow": 1, "upkeep": 0.1}, 4000
    ),
    "gdface-gpu": _on_a_gpu(_GDFACE, {"identity": 0.02, "shape": 10, "flow": 1, "upkeep": 0.1}),
    "capg": _CAPG,
    "capg-gpu": _on_a_gpu(_CAPG, {"identity": 0.1}),
    "capg-pretrain": _pretraining(_CAPG, {"pixel": 10, "landmarks": 20}, 6000),
    # Until a U-Net can turn a face, the identity loss only rewards a copy of the source.
    "capg-likeness": _pretraining(_CAPG, {"pixel": 10, "landmarks": 20, "identity": 0.15}, 3000),
}
_NETWORK_ABLATIONS = {"plain": ("deformable", "gated"), "no-gating": ("gated",)}
_LOSS_ABLATIONS = {
    "no-adversarial": ("adversarial", "adversarial_identity", "adversarial_pose"),
    "no-identity-discriminator": ("adversarial_identity",),
    "no-pose-discriminator": ("adversarial_pose",),
    "no-pixel": ("pixel",),
    "no-identity": ("identity",),
    "no-shape": ("shape",),
    "no-variation": ("variation",),
}


def ablations_of(preset: Preset) -> dict[str, Preset]:
    variants = {}
    for name, switches in _NETWORK_ABLATIONS.items():
        if off := {switch: False for switch in switches if hasattr(preset.network, switch)}:
            variants[name] = replace(preset, network=replace(preset.network, **off))  # type: ignore[arg-type]
    for name, losses in _LOSS_ABLATIONS.items():
        if set(losses) & set(preset.losses):
            variants[name] = preset.without(*losses)
    return variants


def find_preset(name: str, ablation: str | None = None) -> Preset:
    if name not in PRESETS:
        raise FaceturnError(f"{name}: no such preset; choose from {', '.join(PRESETS)}.")
    if ablation is None:
        return PRESETS[name]
    variants = ablations_of(PRESETS[name])
    if ablation not in variants:
        raise FaceturnError(
            f"{ablation}: not an ablation of {name}; choose from {', '.join(variants)}."
        )
    return variants[ablation]
