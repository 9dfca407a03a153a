import numpy as np
from PIL import Image

from inference.editing.edit import target_landmarks
from tests import photos


def test_the_head_over_the_background_is_the_result(faceturn, portrait, scene):
    faceturn("rotate", portrait, "--yaw", 50, "--layers", "-o", portrait.with_name("out.png"))
    result, head, background, painted = (
        Image.open(portrait.with_name(f"out{part}.png"))
        for part in ("", "-head", "-background", "-painted")
    )
    stacked = Image.alpha_composite(background.convert("RGBA"), head).convert("RGB")
    assert np.percentile(np.abs(np.array(stacked).astype(int) - np.array(result)), 99.5) <= 2

    state = photos.turned(scene, yaw=50)
    eye = tuple(target_landmarks(state.face, state.edit)[0].astype(int))
    assert (head.getpixel(eye)[3], painted.getpixel(eye)) == (255, 0)
    assert head.getpixel((5, 395))[3] == 0 and painted.size == result.size
    assert (np.array(painted) > 200).sum() > 500


def test_layers_follow_the_crop_and_are_reported(faceturn, tmp_path):
    source = photos.written(tmp_path / "two.png", photos.group())
    output = tmp_path / "out" / "a.png"
    report = faceturn(
        "rotate", source, "--face", 1, "--yaw", 30, "--crop", "--layers", "-o", output
    )
    paths = [output.with_stem(f"a{part}") for part in ("", "-head", "-background", "-painted")]
    assert report == f"{source} -> {', '.join(map(str, paths))}\n"
    result, head, background, painted = map(Image.open, paths)
    assert result.size == painted.size and result.width < photos.group().shape[1] / 1.5
    stacked = Image.alpha_composite(background.convert("RGBA"), head).convert("RGB")
    assert np.percentile(np.abs(np.array(stacked).astype(int) - np.array(result)), 99.5) <= 2


def test_a_failed_layer_leaves_none_of_the_set(faceturn, portrait):
    output = portrait.parent / "out" / "a.png"
    output.with_name("a-painted.png").mkdir(parents=True)
    output.with_name("a-head.png").write_text("earlier")
    error = faceturn(
        "rotate", portrait, "--yaw", 20, "--layers", "--overwrite", "-o", output, fails=True
    )
    assert "a-painted.png: cannot be written (Is a directory)" in error
    assert {path.name for path in output.parent.iterdir()} == {"a-painted.png", "a-head.png"}
    assert output.with_name("a-head.png").read_text() == "earlier"
