"""The networks and optimisers of a run: one step of learning, and their state on disk."""

import copy
import json
import math
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from inference.core.errors import FaceturnError
from inference.io.files import atomic_write
from inference.networks.hardware import has_bfloat16
from inference.networks.recording import Recorded, is_fast_cuda
from inference.networks.weights import build_generator, load_generator
from training.objective import Objective
from training.presets import Preset

_AVERAGE_STEPS = 300


class Learner:
    def __init__(self, preset: Preset, objective: Objective, device: torch.device) -> None:
        self.preset, self.device, self.step = preset, device, 0
        self.objective = objective.to(device)
        self.generator = build_generator(preset.network).to(device)
        self.average = copy.deepcopy(self.generator).requires_grad_(False)
        self.discriminator = objective.new_discriminator().to(device)
        self._networks = nn.ModuleDict(
            {name: getattr(self, name) for name in ("generator", "average", "discriminator")}
        )
        self._records = is_fast_cuda(device)
        # A recorded step reads what changes between steps from tensors.
        self._rates = torch.zeros(3, device=device)
        self._optimisers = [
            torch.optim.Adam(
                network.parameters(), rate, betas, fused=True, capturable=self._records
            )
            for network, rate, betas in (
                (self.generator, self._rates[0], preset.betas),
                (self.discriminator, self._rates[1], (0.5, preset.betas[1])),
            )
        ]
        self._learning: list[nn.Module] = [self.generator, self.discriminator]
        self._steps: dict[bool, Callable[..., tuple[list[str], Tensor]]] = {}

    def start_from(self, model: str) -> None:
        """Take a trained model's weights. Its blocks may be of another variant."""
        weights = load_generator(model).state_dict()
        try:
            for network in (self.generator, self.average):
                network.load_state_dict(weights)
        except RuntimeError as error:
            raise FaceturnError(f"{model}: has other layers than this preset's network.") from error

    def share_gradients(self) -> None:
        """From here on, learn together with the other processes of the group."""
        self._records = False
        # An ablation leaves some weights out of every loss.
        self._learning = [
            DistributedDataParallel(network, broadcast_buffers=False, find_unused_parameters=True)
            for network in self._learning
        ]

    def learn(self, batch: Any) -> dict[str, float]:
        """One step. After a FloatingPointError, from a bad gradient, the weights are spoilt."""
        preset = self.preset
        has_adversary = any(name.startswith("adversarial") for name in preset.losses)
        contested = has_adversary and self.step / preset.steps >= preset.adversarial_from
        if contested not in self._steps:
            step = partial(self._step, type(batch), contested)
            self._steps = {contested: Recorded(step, warmup_count=2) if self._records else step}
        share = preset.schedule(self.step, preset.steps)
        averaged = min(_AVERAGE_STEPS, 1 + (self.step + 1) / 10)
        rates = share * preset.learning_rate, share * preset.discriminator_rate, 1 / averaged
        self._rates.copy_(torch.tensor(rates))
        names, values = self._steps[contested](*batch)
        *losses, gradient_norm = values.tolist()
        if not math.isfinite(gradient_norm):
            raise FloatingPointError
        self.step += 1
        return dict(zip(names, losses, strict=True))

    def _step(self, kind: type, contested: bool, *parts: Tensor) -> tuple[list[str], Tensor]:
        """The losses' names; and their values, then the length of the gradients."""
        weights, batch = self.preset.losses, self.objective.varied(kind(*parts))
        self.discriminator.requires_grad_(False)
        with self._precision():
            adversary = self.discriminator if contested else None
            scored = self.objective.generator_losses(self._learning[0], adversary, batch)
        losses = {name: loss for name, loss in scored.losses.items() if name in weights}
        total = torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()
        gradient_norm = self._descend(0, total)
        self.discriminator.requires_grad_(True)
        if contested:
            with self._precision():
                losses["discriminator"] = self.objective.discriminator_loss(
                    self._learning[1], scored.shown
                )
            gradient_norm = gradient_norm + self._descend(1, losses["discriminator"])
        with torch.no_grad():
            for mean, new in zip(
                self.average.parameters(), self.generator.parameters(), strict=True
            ):
                mean.lerp_(new, self._rates[2])
            return list(losses), torch.stack(
                [one.float() for one in (*losses.values(), gradient_norm)]
            )

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device))

    def _descend(self, which: int, loss: Tensor) -> Tensor:
        optimiser = self._optimisers[which]
        optimiser.zero_grad()
        loss.backward()
        gradient_norm = nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
        optimiser.step()
        return gradient_norm

    def save(self, path: Path) -> None:
        tensors = dict(self._networks.state_dict())
        for which, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser.{which}.{index}.{k}": v for k, v in state.items()}
        about = {"step": str(self.step), "network": json.dumps(asdict(self.preset.network))}
        with atomic_write(path) as temporary:
            save_file({k: v.cpu().contiguous() for k, v in tensors.items()}, temporary, about)

    def load(self, path: Path) -> None:
        try:
            with safe_open(path, "pt") as file:
                if file.metadata()["network"] != json.dumps(asdict(self.preset.network)):
                    raise FaceturnError(
                        f"{path}: belongs to another preset; train into a new folder."
                    )
                self.step = int(file.metadata()["step"])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            self._networks.load_state_dict(
                {k: v for k, v in tensors.items() if not k.startswith("optimiser.")}
            )
        except (OSError, SafetensorError, KeyError, TypeError, RuntimeError) as error:
            raise FaceturnError(f"{path}: not a readable faceturn checkpoint.") from error
        for which, optimiser in enumerate(self._optimisers):
            for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
                prefix = f"optimiser.{which}.{index}."
                if prefix + "step" in tensors:
                    # The fused step walks memory in order, so moments need their weights' layout.
                    optimiser.state[parameter] = {
                        name: torch.empty_like(parameter).copy_(tensors[prefix + name])
                        for name in ("exp_avg", "exp_avg_sq")
                    } | {"step": tensors[prefix + "step"].to(self.device, copy=True)}
