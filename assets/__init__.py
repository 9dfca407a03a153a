"""Files that ship with faceturn: its weights, priors and icon."""

from pathlib import Path

FOLDER = Path(__file__).parent
