import numpy as np
import pytest
from PySide6.QtCore import QPointF

from inference.layered import painters
from tests import known_field as known
from tests import photos
from tests.app import driving as d


@pytest.fixture
def window(monkeypatch, new_window, portrait, request):
    if "known_field" in request.node.name:
        known.install(monkeypatch)
    return new_window(portrait)


def tile_of(view, centre):
    corners = (d.on_screen(view, view.box, np.array(centre) + half) for half in (-0.46, 0.46))
    (left, top), (right, bottom) = (corner.toPoint().toTuple() for corner in corners)
    return d.grabbed(view)[top:bottom, left:right]


def place_of(window, share):
    return window.document.scene.head(window.document.state).crop.to_photo(np.array(share))


@pytest.mark.parametrize(("quantity", "has_sign"), [("x", known.is_warm), ("y", known.is_cool)])
def test_a_known_field_is_in_the_grid_and_enlarged(window, quantity, has_sign):
    inspector = window.inspector
    inspector.controls.quantity.setCurrentText(quantity)
    centre = inspector.offsets.centre_of(known.BLOCK).toTuple()
    tiles = [tile_of(view, centre) for view in (inspector.offsets, inspector.gates)]
    d.click(
        inspector.offsets.viewport(), d.on_screen(inspector.offsets, inspector.offsets.box, centre)
    )
    d.wait_until_idle(window)
    tiles += [tile_of(view, (0.5, 0.5)) for view in (inspector.one_offsets, inspector.one_gate)]
    for tile in tiles:
        assert known.square_in(tile) == pytest.approx(known.MIDDLE, abs=0.05)
    assert has_sign(known.middle_colour(tiles[0])) and has_sign(known.middle_colour(tiles[2]))
    view = inspector.one_offsets
    d.hover(view.viewport(), d.on_screen(view, view.box, known.MIDDLE + 0.01))
    reading = f"{quantity} offset (feature px) = {2 if quantity == 'x' else -1:.3f}"
    assert window.status.currentMessage() == f"Block 5, feature (24, 8): {reading}"


def test_a_known_field_lies_over_the_face_as_colour_arrows_and_places(window):
    controls, pane = window.inspector.controls, window.panes.results[0]
    controls.block.setValue(known.BLOCK + 1)
    controls.overlay.setCurrentText("offsets")
    controls.opacity.setValue(100)
    inside, mirrored = (
        d.on_screen(pane.view, pane.box, place_of(window, share)).toPoint().toTuple()[::-1]
        for share in (known.MIDDLE, known.MIDDLE[::-1])
    )
    picture = d.grabbed(pane.view)
    assert known.is_warm(picture[inside]) and not known.is_warm(picture[mirrored])

    step = place_of(window, np.array([2, -1]) / 32) - place_of(window, [0, 0])
    controls.overlay.setCurrentText("arrows")
    arrows = np.column_stack(pane.arrows.getData()).reshape(-1, 6, 2)
    steps = arrows[:, 1] - arrows[:, 0]
    assert steps[np.abs(steps).sum(1) > 1e-3] == pytest.approx(np.tile(step, (16, 1)))

    point = place_of(window, known.MIDDLE + 0.5 / 32)
    d.click_on(pane, point)
    places = np.column_stack(pane.places.getData())
    assert places.shape == (99, 2)
    assert places[-9:].mean(0) == pytest.approx(point + step)
    assert places[:9].mean(0) == pytest.approx(point)


def test_the_maps_follow_a_drag_and_their_scale_holds_still(window):
    grid = window.inspector.offsets
    before, levels = grid.image.image.copy(), grid.bar.levels()
    d.slide(window, 50)
    d.wait_until_idle(window)
    assert photos.changed(before, grid.image.image).mean() > 0.5
    assert grid.bar.levels() == levels == (-2, 2)


def test_the_gate_plot_has_every_block_and_follows_the_slider(window):
    plot = window.inspector.plot
    window.inspector.tabs.setCurrentWidget(plot)
    d.slide(window, -40)
    d.wait_until_idle(window)
    assert plot.marker.value() == window.document.state.edit.pose.yaw
    assert [np.ptp(curve.getData()[1]) > 0 for curve in plot.curves] == [True] * 11


def test_switching_a_gate_off_changes_the_picture(window):
    d.slide(window, 50)
    d.wait_until_idle(window)
    before = d.grabbed(window.panes.results[0].view)
    d.click(window.inspector.controls.gate_on, QPointF(6, 10))
    d.wait_until_idle(window)
    assert photos.changed(before, d.grabbed(window.panes.results[0].view)).any()
    assert "gate of block 1" in window.status.ablation.text()


def test_two_models_stand_side_by_side_and_capg_says_it_has_no_maps(window):
    window.model_menus[0].choices["capg"].trigger()
    window.model_menus[1].choices["default"].trigger()
    d.slide(window, 30)
    d.wait_until_idle(window)
    first, second = (d.pixels_of(pane.patches[0].levels[0]) for pane in window.panes.results)
    assert window.panes.results[1].isVisible() and photos.changed(first, second).mean() > 0.1
    assert window.inspector.no_blocks.isVisible()


def test_a_hidden_panel_collects_no_maps(window, monkeypatch):
    window.dock.hide()
    d.wait_until_idle(window)
    calls = []
    monkeypatch.setattr(painters, "_block_maps", calls.append)
    d.slide(window, 30)
    d.wait_until_idle(window)
    assert not calls and d.shows_the_document(window)
