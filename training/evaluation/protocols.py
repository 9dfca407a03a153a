"""How a set of embeddings is scored: identification, verification or similarity."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from training.evaluation.frontalising import Described, Item
from training.evaluation.methods import UNTURNED
from training.evaluation.metrics import Estimate, mean_of, percent_of, verification

Seen = Mapping[Item, Described]


class Scores(NamedTuple):
    figures: dict[str, Estimate]
    per_item: dict[Item, float]


@dataclass(frozen=True)
class Identification:
    """Rank-1 by angle, against one real frontal photo of each person."""

    gallery: dict[str, Item]
    probes: list[tuple[str, int, Item]]
    """Person, angle, photo."""
    item_score = "ranked first"

    @property
    def items(self) -> list[Item]:
        return [*self.gallery.values(), *(item for _, _, item in self.probes)]

    def score(self, seen: Seen, column: str) -> Scores:
        people = list(self.gallery)
        gallery = np.array([seen[item].embeddings[UNTURNED] for item in self.gallery.values()])
        hits, by_angle = {}, defaultdict(list)
        for person, angle, item in self.probes:
            hit = people[int(np.argmax(gallery @ seen[item].embeddings[column]))] == person
            hits[item] = float(hit)
            by_angle[angle].append(hit)
        return Scores(
            {f"rank-1 ±{a}°": percent_of(by_angle[a]) for a in sorted(by_angle, reverse=True)}, hits
        )


class Pair(NamedTuple):
    first: Item
    second: Item
    same: bool
    fold: int


@dataclass(frozen=True)
class Verification:
    """Both photos of a pair are frontalised."""

    lists: dict[str, list[Pair]]
    item_score = "mean cosine to the same person"

    @property
    def items(self) -> list[Item]:
        return list(
            dict.fromkeys(
                item for pairs in self.lists.values() for pair in pairs for item in pair[:2]
            )
        )

    def score(self, seen: Seen, column: str) -> Scores:
        figures: dict[str, Estimate] = {}
        genuine = defaultdict(list)
        for name, pairs in self.lists.items():
            cosines = np.array(
                [seen[a].embeddings[column] @ seen[b].embeddings[column] for a, b, _, _ in pairs]
            )
            same, folds = np.array([p.same for p in pairs]), np.array([p.fold for p in pairs])
            figures |= {f"{name} {k}": v for k, v in verification(cosines, same, folds).items()}
            for pair, cosine in zip(pairs, cosines, strict=True):
                for item in (pair.first, pair.second) if pair.same else ():
                    genuine[item].append(cosine)
        return Scores(figures, {item: float(np.mean(values)) for item, values in genuine.items()})


@dataclass(frozen=True)
class Similarity:
    """The squared distance from a frontalised face to the person's other, real photos."""

    splits: list[dict[str, list[Item]]]
    item_score = "mean squared distance"

    @property
    def items(self) -> list[Item]:
        return list(
            dict.fromkeys(
                item for split in self.splits for items in split.values() for item in items
            )
        )

    def score(self, seen: Seen, column: str) -> Scores:
        means = []
        distances: dict[Item, float] = {}
        for split in self.splits:
            in_split: dict[Item, float] = {}
            for items in (items for items in split.values() if len(items) > 1):
                real, made = (
                    np.array([seen[i].embeddings[c] for i in items]) for c in (UNTURNED, column)
                )
                others = (real.sum(0) - real) / (len(items) - 1)
                in_split |= dict(zip(items, (2 - 2 * (made * others).sum(1)).tolist(), strict=True))
            means.append(float(np.mean(list(in_split.values()))))
            distances |= in_split
        return Scores({"identity distance (lower is better)": mean_of(means)}, distances)


Protocol = Identification | Verification | Similarity
