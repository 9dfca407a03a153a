"""Model files: safetensors, with the configuration in the metadata. Loading runs no code."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from inference.core.errors import FaceturnError
from inference.io.files import atomic_write
from inference.networks.capg import CAPGConfig, CAPGGenerator
from inference.networks.gdface import GDFaceConfig, GDFaceGenerator
from inference.networks.guided import GuidedConfig, GuidedGenerator
from inference.networks.models import DEFAULT_MODEL, SHIPPED_MODELS, model_path

FORMAT_VERSION = 2
# A file must not be able to ask for more memory than any real model needs.
_MAX_WIDTH = 1024
_SIZES = {"default": (96, 192, 288, 384), "gdface": (64, 128, 256), "capg": (64, 128, 256)}

Config = GuidedConfig | GDFaceConfig | CAPGConfig
Generator = GuidedGenerator | GDFaceGenerator | CAPGGenerator
_CONFIGS: dict[str, type[Config]] = {
    "default": GuidedConfig,
    "gdface": GDFaceConfig,
    "capg": CAPGConfig,
}


def build_generator(config: Config) -> Generator:
    if isinstance(config, GuidedConfig):
        return GuidedGenerator(config)
    return GDFaceGenerator(config) if isinstance(config, GDFaceConfig) else CAPGGenerator(config)


def save_generator(path: Path, generator: Generator, steps: int) -> None:
    """Stored in half precision, which halves the file and does not change the picture."""
    weights = {k: v.detach().cpu().half().contiguous() for k, v in generator.state_dict().items()}
    (architecture,) = (
        name for name, kind in _CONFIGS.items() if isinstance(generator.config, kind)
    )
    about = {"version": FORMAT_VERSION, "architecture": architecture, "steps": steps}
    metadata = {"faceturn": json.dumps(about | {"config": asdict(generator.config)})}
    with atomic_write(path) as temporary:
        save_file(weights, temporary, metadata)


def load_generator(model: str | Path = DEFAULT_MODEL) -> Generator:
    """A shipped model by name, or a file that `faceturn train` wrote."""
    path = model_path(model)
    if not path.is_file():
        names = ", ".join(SHIPPED_MODELS)
        raise FaceturnError(f"{model}: no such model file, and not a shipped model ({names}).")
    try:
        with safe_open(path, "pt") as file:
            about = json.loads(file.metadata()["faceturn"])
            if about["version"] > FORMAT_VERSION:
                raise FaceturnError(f"{path}: made by a newer faceturn; upgrade to open it.")
            weights = {name: file.get_tensor(name).float() for name in file.keys()}  # noqa: SIM118
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in about["config"].items()
        }
        config = _CONFIGS[about["architecture"]](**fields)
        widths = np.hstack([value for name, value in fields.items() if "width" in name])
        if config.size not in _SIZES[about["architecture"]] or widths.max() > _MAX_WIDTH:
            raise ValueError(config)
        # Its first, random weights must not use up a seeded run's numbers.
        with torch.random.fork_rng(devices=[]):
            generator = build_generator(config)
        generator.load_state_dict(weights)
    except (
        OSError,
        SafetensorError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        AttributeError,
    ) as error:
        raise FaceturnError(f"{path}: not a faceturn model file.") from error
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise FaceturnError(f"{path}: its weights are not all finite numbers.")
    return generator.to(memory_format=torch.channels_last).eval().requires_grad_(False)
