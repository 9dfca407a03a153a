"""Which models ship, where a model's file is, and what it is called."""

from pathlib import Path

import assets

SHIPPED_MODELS = ("default", "gdface", "capg")
DEFAULT_MODEL = SHIPPED_MODELS[0]
TRAINED_FILE = "model.safetensors"


def model_path(model: str | Path) -> Path:
    return assets.FOLDER / f"{model}.safetensors" if model in SHIPPED_MODELS else Path(model)


def model_name(model: str) -> str:
    """For labels. Every run writes the same file name, so there the run's folder tells."""
    path = Path(model)
    return path.resolve().parent.name if path.name == TRAINED_FILE else path.name
