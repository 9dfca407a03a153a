"""Which prepared photos make real pairs."""

from collections import defaultdict
from collections.abc import Sequence

from training.data.shards import Record

MAX_MESH_YAW = 62.0
"""Past this the face mesh is too wrong to build a guide on."""
_MIN_TURN, _MAX_TURN = 12, 105


def can_be_source(record: Record) -> bool:
    return abs(record.face.pose.yaw) <= MAX_MESH_YAW


class Sittings:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            self._records[record.sitting].append(record)

    def others(self, record: Record, least_turn: float = _MIN_TURN) -> list[Record]:
        """The photos of the same sitting that are a real turn away."""

        def turn(other: Record) -> float:
            a, b = other.face.pose, record.face.pose
            return abs(complex(a.yaw - b.yaw, a.pitch - b.pitch))

        return [
            other for other in self._records[record.sitting] if least_turn < turn(other) < _MAX_TURN
        ]
