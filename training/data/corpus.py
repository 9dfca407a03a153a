"""The prepared photos of a run. They grow a shard at a time, so that training starts at once."""

from collections import deque
from pathlib import Path

from inference.io.files import atomic_write
from training.data.preparation import plan_shards
from training.data.shards import Record, read_shard


class Corpus:
    def __init__(self, data: Path, out: Path, network_size: int, multipie_setting: int) -> None:
        """`data` holds photos, whose shards go into `out/shards`; or it holds shards."""
        planned = plan_shards(
            data, out / "shards", 224 if network_size <= 192 else 384, multipie_setting
        )
        self.folder = planned[0].path.parent
        self.unusable_list = out / "unusable.txt"
        self.training: list[Record] = []
        self.validation: list[Record] = []
        self.unusable: list[str] = []
        self.shard_count = len(planned)
        self.pending = deque(sorted(planned, key=lambda shard: not shard.path.exists()))
        while self.pending and self.pending[0].path.exists():
            self.grow()

    def grow(self) -> None:
        """Take in the next shard, preparing it if need be."""
        shard = self.pending.popleft()
        shard.prepare()
        records, unusable = read_shard(shard.path)
        self.training += [record for record in records if not record.validation]
        self.validation += [record for record in records if record.validation]
        self.unusable += unusable
        if not self.pending or not self.unusable_list.exists() or unusable:
            with atomic_write(self.unusable_list) as temporary:
                text = "".join(f"{line}\n" for line in sorted(self.unusable))
                temporary.write_text(text, encoding="utf-8", errors="backslashreplace")

    def summary(self) -> str:
        return (
            f"{len(self.training)} photos for training, {len(self.validation)} for validation, "
            f"{len(self.unusable)} unusable (named in {self.unusable_list})."
        )
