"""Which files a batch reads, and what it names its outputs."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from app.output_names import list_outputs, plan_destinations
from tests import photos


def test_a_directorys_photos_are_known_by_content_and_the_rest_is_named(faceturn, tmp_path):
    source, output = tmp_path / "in", tmp_path / "out"
    formats = {"a.jfif": "JPEG", "b.hif": "JPEG", "scan": "TIFF", "c.dat": "PNG", ".d.png": "PNG"}
    for name, file_format in formats.items():
        photos.written(source / name, photos.astronaut(), format=file_format)
    skipped = {"notes.txt": b"BMW", "._a.jpg": b"\0\5\x16\7", "clip.mov": b"\0\0\0\x14ftypqt  "}
    for name, data in skipped.items():
        (source / name).write_bytes(data)
    (source / "more.jpg").mkdir()
    messages = faceturn("rotate", source, "-o", f"{output}/", returns_stderr=True)
    named = {Path(line.split(": skipped")[0]).name for line in messages.splitlines()}
    assert named == {*skipped, "more.jpg"}
    expected = {"a.jfif", "b.hif", "scan.png", "c.dat.png", ".d.png"}
    assert {path.name for path in output.iterdir()} == expected


def test_layers_replace_no_other_output(faceturn, tmp_path):
    pictures = {"x.png": photos.astronaut(), "x-head.png": photos.hopper()}
    for name, pixels in pictures.items():
        photos.written(tmp_path / "in" / name, pixels)
    options = "--layers", "--overwrite", "-o", f"{tmp_path}/out/"
    report = faceturn("rotate", tmp_path / "in", *options)
    assert len(list((tmp_path / "out").iterdir())) == 8
    for line in report.splitlines():
        source, outputs = line.split(" -> ")
        assert (photos.read(outputs.split(", ")[0]) == pictures.pop(Path(source).name)).all()
    assert not pictures


STEMS = st.sampled_from(["x", "X", "x-2", "x-head", "x-2-head", "x-painted", "é", "e\u0301"])


@given(st.lists(st.tuples(STEMS, st.sampled_from([".png", ".jpg", ""])), min_size=1), st.booleans())
def test_all_outputs_have_different_names_on_any_file_system(names, with_layers):
    sources = [Path(str(index), stem + suffix) for index, (stem, suffix) in enumerate(names)]
    outputs = [
        path.name.lower().replace("e\u0301", "é")
        for destination in plan_destinations(sources, "out/", with_layers)
        for path in list_outputs(destination, with_layers)
    ]
    assert len(set(outputs)) == len(outputs) == len(names) * (4 if with_layers else 1)
