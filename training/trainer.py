"""A training run that can be stopped, or killed, and started again. It serves every preset."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from inference.core.allocator import reuse_freed_memory
from inference.core.errors import FaceturnError
from inference.networks.guided import GuidedConfig
from inference.networks.models import DEFAULT_MODEL, TRAINED_FILE
from inference.networks.weights import save_generator
from training.batching import made_alongside, made_in_turn
from training.data.corpus import Corpus
from training.group import Group
from training.guided.objective import Inpainting
from training.journal import Journal
from training.learner import Learner
from training.objective import Objective
from training.papers.objective import PaperObjective
from training.presets import Preset
from training.recognisers.choice import TRAINING_RECOGNISER, load_recogniser

CHECKPOINT_FILE = "checkpoint.state"
_SAVE_SECONDS = 60
_VALIDATE_STEPS = 500
_STEPS_BETWEEN_SHARDS = 10


@dataclass(frozen=True)
class Run:
    preset: Preset
    data: Path
    out: Path
    device: torch.device
    seed: int = 0
    minutes: float = math.inf
    start: str | None = None
    """A model whose weights a new run starts from."""
    recogniser: str = TRAINING_RECOGNISER
    teacher: str = DEFAULT_MODEL
    """The model that profiles single photos for the papers' presets."""
    multipie_setting: int = 2


def open_corpus(run: Run) -> Corpus:
    return Corpus(run.data, run.out, run.preset.network.size, run.multipie_setting)


def make_objective(run: Run, shards: Path) -> Objective:
    """This also puts the weights that the losses need beside the shards."""
    if isinstance(run.preset.network, GuidedConfig):
        judge = load_recogniser(run.recogniser, shards) if "likeness" in run.preset.losses else None
        if run.preset.refines_mesh:
            # It needs the `mesh` extra.
            from training.refining.objective import Refining

            return Refining(run.preset, run.preset.network, shards, judge)
        return Inpainting(run.preset, run.preset.network, shards, judge)
    return PaperObjective(run.preset, load_recogniser(run.recogniser, shards), run.teacher)


class Trainer:
    def __init__(self, run: Run) -> None:
        self._deadline = time.monotonic() + 60 * run.minutes
        reuse_freed_memory()
        torch.manual_seed(run.seed)
        self._run, self.group = run, Group(run.device)
        self.corpus = open_corpus(run)
        self.learner = Learner(
            run.preset, make_objective(run, self.corpus.folder), self.group.device
        )
        if (run.out / CHECKPOINT_FILE).exists():
            self.learner.load(run.out / CHECKPOINT_FILE)
        elif (run.out / TRAINED_FILE).exists():
            raise FaceturnError(
                f"{run.out / TRAINED_FILE}: has no checkpoint to resume; train into a new folder."
            )
        elif run.start:
            self.learner.start_from(run.start)
        if self.group.largest(self.learner.step) != self.learner.step:
            raise FaceturnError(
                f"{run.out}: to resume, every machine must see the same checkpoint."
            )
        # Each process, and each part of a resumed run, varies its examples in its own way.
        torch.manual_seed(hash(self._seed))
        if self.group.size > 1:
            self.learner.share_gradients()
        self._journal = Journal(run.out, self.learner.step)

    def train(self, on_step: Callable[[int, dict[str, float]], None]) -> None:
        """Learn until the preset's last step or the run's time is up, saving on the way."""
        try:
            self._train(on_step)
        except FloatingPointError:
            raise FaceturnError(
                f"{self._run.out}: training diverged at step {self.learner.step}; "
                "the last saved weights are kept."
            ) from None
        finally:
            self.group.close()

    def _train(self, on_step: Callable[[int, dict[str, float]], None]) -> None:
        learner, steps = self.learner, self._run.preset.steps
        batches = self._batches()
        between_validations = max(_VALIDATE_STEPS, steps // 20)
        saved_at, out_of_time = time.monotonic(), False
        while learner.step < steps and not out_of_time:
            losses = learner.learn(next(batches))
            self._journal.note(losses)
            on_step(learner.step, losses)
            out_of_time = bool(self.group.largest(int(time.monotonic() > self._deadline)))
            due = out_of_time or learner.step == steps or learner.step % between_validations == 0
            if self.group.leads and (due or time.monotonic() - saved_at > _SAVE_SECONDS):
                self._save(with_validation=due)
                saved_at = time.monotonic()
        # A run killed between its last checkpoint and its last model has only this left to do.
        if self.group.leads:
            save_generator(self._run.out / TRAINED_FILE, learner.average, learner.step)

    def _batches(self) -> Iterator[Any]:
        corpus = self.corpus
        while corpus.pending:
            corpus.grow()
            if corpus.training and corpus.pending:
                yield from islice(self._stream(parallel=False), _STEPS_BETWEEN_SHARDS)
        if not corpus.training:
            raise FaceturnError(f"{self._run.data}: nothing to train on. {corpus.summary()}")
        # On a CPU every core is better spent learning.
        yield from self._stream(parallel=self.learner.device.type != "cpu")

    @property
    def _seed(self) -> tuple[int, int, int]:
        return self._run.seed, self.learner.step, self.group.rank

    def _stream(self, parallel: bool) -> Iterator[Any]:
        supply = self.learner.objective.supply(self.corpus.training)
        make = made_alongside if parallel else made_in_turn
        return make(supply, self._run.preset.batch_size, self._seed, self.learner.device)

    def _save(self, with_validation: bool) -> None:
        out, learner = self._run.out, self.learner
        learner.save(out / CHECKPOINT_FILE)
        save_generator(out / TRAINED_FILE, learner.average, learner.step)
        if with_validation and self.corpus.validation:
            with torch.no_grad():
                error, strips = learner.objective.validate(learner.average, self.corpus.validation)
            self._journal.note({"validation": error})
            self._journal.draw_sheet(learner.step, strips)
        self._journal.write(learner.step)
        if with_validation:
            self._journal.draw_curves()
