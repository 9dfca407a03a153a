"""The best line through a table of scores."""

import numpy as np

from inference.core.arrays import Floats


def best_seam(scores: Floats) -> Floats:
    """A column for each row, with the highest score in all and few jumps."""
    columns = np.arange(scores.shape[1])
    jumps = 0.12 * (columns[:, None] - columns) ** 2
    total, origins = scores[0], []
    for row in scores[1:]:
        options = total - jumps
        origins.append(options.argmax(1))
        total = row + options[columns, origins[-1]]
    path = [total.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return np.array(path[::-1])
