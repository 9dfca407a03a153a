import csv

import pytest

from tests import photos


def test_the_table_holds_each_blocks_mean_gate(faceturn, portrait, engine, scene):
    faceturn("gates", portrait, "-o", portrait.with_suffix(".csv"))
    rows = list(csv.DictReader(portrait.with_suffix(".csv").read_text().splitlines()))
    (row,) = (row for row in rows if row["target yaw"] == "40")
    state = photos.turned(scene, yaw=40)
    wanted = engine.maps(scene.head(state), state.edit).blocks.gates.mean((1, 2))
    assert [float(row[f"block {n}"]) for n in range(1, 12)] == pytest.approx(wanted, abs=1e-4)
    assert len(rows) == 19 and engine.digest in rows[0]["provenance"]


def test_the_plot_is_a_pdf_with_its_record(faceturn, portrait, engine):
    faceturn("gates", portrait, "-o", portrait.with_suffix(".pdf"))
    data = portrait.with_suffix(".pdf").read_bytes()
    assert data.startswith(b"%PDF") and b"weights_sha256" in data and b"/FontFile2" in data
