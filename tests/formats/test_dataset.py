import pytest

from geovis_edge.data.zone import Zone
from geovis_edge.errors import InputError
from geovis_edge.formats.dataset import read_dataset, write_dataset

LISTING = "clip,group\n01,anna\n02,anna\n03,ben\n"
ROLES = "fold,clip,role\n"


@pytest.fixture
def folder(saved, tmp_path):
    for name in ("01", "02", "03"):
        saved(f"set/{name}.jsonl", '{"skeleton": "coco17", "size": [640, 480]}\n{"time": 0}\n')
        saved(f"set/{name}.csv", "id,start,end,label\n1,0,1,a\n1,1,2,b\n2,0,2,a\n")
    saved("set/._01.jsonl", "left by macOS")
    return tmp_path / "set"


def names(dataset):
    return [clip.name for clip in dataset.clips]


def splits(dataset):
    return [(fold.name, names(fold.train), names(fold.test)) for fold in dataset.folds()]


def test_without_a_listing_each_clip_is_a_group(folder):
    assert read_dataset(folder).groups == ["01", "02", "03"]


def test_a_listing_from_a_spreadsheet_gives_groups_and_zones(folder, saved):
    saved("set/zones/a.json", {"zones": [{"name": "bin", "box": [0, 0, 1, 1]}]})
    saved(
        "set/clips.csv", "\ufeffGroup;Clip;Zones\r\nanna;1;zones\\a.json\r\nanna;2;\r\nben;3;\r\n"
    )
    dataset = read_dataset(folder)
    assert [clip.zones for clip in dataset.clips] == [[Zone("bin", (0, 0, 1, 1))], [], []]
    assert splits(dataset) == [("anna", ["03"], ["01", "02"]), ("ben", ["01", "02"], ["03"])]
    write_dataset(dataset, folder.with_name("copy"))
    copy = read_dataset(folder.with_name("copy"))
    assert splits(copy) == splits(dataset)
    assert [(c.labels, c.zones) for c in copy.clips] == [(c.labels, c.zones) for c in dataset.clips]


def test_groups_are_selected_by_name(folder, saved):
    saved("set/clips.csv", LISTING)
    dataset = read_dataset(folder)
    assert names(dataset.select(only=["ben"])) == names(dataset.select(exclude=["anna"])) == ["03"]
    with pytest.raises(InputError, match=r'no group "eve".*anna, ben'):
        dataset.select(exclude=["eve"])
    with pytest.raises(InputError, match="no clip is left"):
        dataset.select(exclude=["anna", "ben"])
    with pytest.raises(InputError, match="a fold needs"):
        dataset.select(only=["anna"]).folds()


def test_a_label_in_two_spellings_is_pointed_out(folder, saved, caplog):
    saved("set/03.csv", "id,start,end,label\n1,0,1,A\n")
    read_dataset(folder)
    assert '03.csv, line 2: "A" looks like "a"' in caplog.text


def test_folds_csv_spells_out_the_protocol(folder, saved):
    saved("set/folds.csv", ROLES + "x,01,Train\nx,03,TEST\n")
    assert splits(read_dataset(folder)) == [("x", ["01"], ["03"])]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("clips.csv", LISTING + "../04,eve\n", r'line 5: there is no clip "\.\./04"'),
        ("clips.csv", LISTING + "01,ben\n", "line 5: .* on line 2 too"),
        ("clips.csv", "clip,group\n01,anna\n", 'no row for clip "02"'),
        ("folds.csv", ROLES + "x,01,train\nx,01,test\n", "line 3: .* both trains and tests"),
        ("clips.csv", LISTING.replace("ben", "Anna"), 'line 4: "Anna" looks like "anna"'),
        ("clips.csv", LISTING + "5 Mar 2024,eve\n", "line 5: .* spreadsheet made a date"),
        ("folds.csv", ROLES + "x,01,train\nX,02,test\n", 'line 3: "X" looks like "x"'),
        ("folds.csv", ROLES + "x,01,valid\n", "line 2: .*train or test"),
        ("folds.csv", ROLES + "x,01,test\n", "needs both"),
        ("04.jsonl", "", "04.jsonl has no labels"),
    ],
)
def test_a_fault_in_the_folder_is_named(folder, saved, name, content, message):
    saved(f"set/{name}", content)
    with pytest.raises(InputError, match=message):
        read_dataset(folder)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,0.5,3,b", r"02\.csv, line 4: person 1 .* overlaps .*02\.csv, line 2"),
        ("1,0,1,a", r"02\.csv, line 4: repeats"),
    ],
)
def test_overlapping_rows_are_read_but_refused_for_training(folder, saved, row, message):
    read_dataset(folder).check_labels()
    saved("set/02.csv", f"id,start,end,label\n1,0,1,a\n\n{row}\n")
    dataset = read_dataset(folder)
    with pytest.raises(InputError, match=message):
        dataset.check_labels()


@pytest.mark.parametrize(("name", "clips", "frames"), [("cad120", 120, 62240), ("sbu", 282, 6822)])
def test_public_datasets_have_their_stated_size(shared_data, name, clips, frames):
    dataset = read_dataset(shared_data / name)
    dataset.check_labels()
    assert (len(dataset.clips), sum(len(clip.tracks) for clip in dataset.clips)) == (clips, frames)
