"""Train the parser on the samples that `label_heads` made, and write its weights.

python -m scripts.train_parser SAMPLES OUTPUT.safetensors --minutes 8 [--start EARLIER.safetensors]
"""

from pathlib import Path

import torch
import typer
from safetensors.torch import load_file, save_file

from inference.io.files import atomic_write
from inference.segmentation.network import ParserNetwork
from inference.segmentation.parser import INPUT_SIZE
from training.parsing.labels import get_label_path
from training.parsing.learning import Dataset, train_parser
from training.parsing.pretraining import ENCODER_NAME, initialise_encoder
from training.parsing.samples import list_samples

_SAVE_INTERVAL = 200


def save_weights(network: ParserNetwork, path: Path) -> None:
    weights = {name: tensor.contiguous().half() for name, tensor in network.state_dict().items()}
    with atomic_write(path) as temporary:
        save_file(weights, temporary)


def main(
    sample_directory: Path,
    output: Path,
    minutes: float = 8,
    batch_size: int = 48,
    size: int = INPUT_SIZE,
    start: Path | None = None,
    encoder: Path | None = None,
) -> None:
    """`encoder` is a local copy of the pretrained encoder, for a host with no network."""
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    device, network = torch.device("cuda" if torch.cuda.is_available() else "cpu"), ParserNetwork()
    if start:
        network.load_state_dict(load_file(start))
    else:
        from huggingface_hub import hf_hub_download

        initialise_encoder(
            network, encoder or Path(hf_hub_download(ENCODER_NAME, "model.safetensors"))
        )
    paths = [path for path in list_samples(sample_directory) if get_label_path(path).exists()]
    dataset, losses = Dataset(paths, device), []
    print(f"Training on {len(dataset)} samples.")
    for loss in train_parser(network.to(device), dataset, 60 * minutes, batch_size, size):
        losses.append(loss)
        if len(losses) % _SAVE_INTERVAL == 0:
            print(f"step {len(losses)}: loss {torch.stack(losses[-_SAVE_INTERVAL:]).mean():.4f}")
            save_weights(network, output)
    save_weights(network, output)
    print(f"{output}: {len(losses)} steps.")


if __name__ == "__main__":
    typer.run(main)
