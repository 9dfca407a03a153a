import os
from collections import OrderedDict

import pytest
import torch

from inference.core.errors import FaceturnError
from training.recognisers.checkpoints import read_checkpoint
from training.recognisers.choice import load_recogniser


@pytest.mark.parametrize("zipped", [True, False])
def test_both_of_torchs_formats_read_alike(tmp_path, zipped):
    grid = torch.arange(24.0).view(4, 6)
    saved = OrderedDict(whole=grid, part=grid[1:, 2:].T, count=torch.tensor(7))
    torch.save({"net": saved}, tmp_path / "a.ckpt", _use_new_zipfile_serialization=zipped)
    read = read_checkpoint(tmp_path / "a.ckpt")["net"]
    torch.testing.assert_close({k: torch.as_tensor(v) for k, v in read.items()}, dict(saved))


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(Trap(), tmp_path / "a.ckpt", _use_new_zipfile_serialization=False)
    with pytest.raises(FaceturnError, match=r"a\.ckpt: not a readable"):
        load_recogniser(f"mobilefacenet:{tmp_path / 'a.ckpt'}")
    assert not (tmp_path / "ran").exists()
