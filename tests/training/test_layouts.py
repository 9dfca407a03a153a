from training.data.layouts import list_shots


def shots_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return {shot.name: shot for shot in list_shots(root)}


def test_london_and_pointing_have_their_angles_and_validation_people(tmp_path):
    names = (
        "l/005/smiling_left_profile.jpg",
        "l/006/neutral_right_3quarter.jpg",
        "p/Person05/person05120-30-45.jpg",
        "p/Person06/person06220+15+30.jpg",
    )
    shots = shots_of(tmp_path, *names)
    assert [(shots[name].asked, shots[name].validation) for name in names] == [
        ((-90, 0), True),
        ((45, 0), False),
        ((45, -30), True),
        ((-30, 15), False),
    ]


def test_every_tenth_portrait_and_every_tenth_person_is_kept_out(tmp_path):
    portraits = [f"flat/{n:02d}.jpg" for n in range(12)]
    people = [f"people/{n:02d}/{m}.png" for n in range(11) for m in "ab"]
    shots = shots_of(tmp_path, *portraits, *people, "flat/._00.jpg", "flat/notes.txt")
    assert len(shots) == 34
    assert [name for name, shot in shots.items() if shot.validation] == [
        *portraits[::10],
        *people[:2],
        *people[-2:],
    ]
    assert shots[people[2]].sitting == shots[people[3]].sitting != shots[people[4]].sitting
    assert shots[portraits[1]].sitting != shots[portraits[2]].sitting


def test_multipie_pairs_one_light_and_keeps_to_its_setting(tmp_path):
    names = ("160_01_01_051_07.png", "160_01_01_240_07.png", "160_01_01_240_08.png")
    front, side, relit = shots_of(tmp_path, *names).values()
    assert front.sitting == side.sitting != relit.sitting and side.asked == (90, 0)
    assert not front.validation and list_shots(tmp_path, multipie_setting=1)[0].validation


def test_celeba_keeps_to_its_own_partition(tmp_path):
    (tmp_path / "list_eval_partition.txt").write_text("000001.jpg 0\r\n000002.jpg 2\r\n")
    shots = shots_of(tmp_path, "img_align_celeba/000001.jpg", "img_align_celeba/000002.jpg")
    assert [shot.validation for shot in shots.values()] == [False, True]
