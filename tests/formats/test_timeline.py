import csv

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.formats.letters import ANY_LETTER

from geovis_edge.data.timeline import Segment, Timeline
from geovis_edge.errors import InputError
from geovis_edge.formats.timeline import read_timeline, write_timeline

HEADER = "entity,id,start,end,label\n"
CLEAN = [
    Segment("person", 1, 1.333, 62.5, "取る", "cup1"),
    Segment("object", "cup1", 62.5, 3723.25, "tasse, leer"),
]
ROWS = 'person,1,1.333,62.5,取る,cup1\nobject,cup1,62.5,3723.25,"tasse, leer",\n'
TITLES = "entity,id,start,end,label,target\n"


@pytest.mark.parametrize(
    "content",
    [
        TITLES + ROWS,
        "\ufeff" + (TITLES + ROWS).replace("\n", "\r\n"),
        (TITLES + ROWS).replace("\n", "\r"),
        'Kitchen; "day 1,,\n\n' + TITLES + ",,,,,\n" + ROWS + "\n \n",
        TITLES + ROWS.replace("\nobject", "\n" + TITLES + "object"),
        "sep=;\nentity;id;start;end;label;target\nperson;1;1,333;62,5;取る;cup1\n"
        "object;cup1;62,5;3.723,25;tasse, leer\n",
        "Label\tEnd (s)\tStart (s)\tID\tEntity\tTarget\tNote\n"
        "取る\t1:02.5\t00:01,333\t1\tPerson\tcup1\tx\n"
        "tasse, leer\t1:02:03.25\t01:02.5\tcup1\tOBJECT\n",
        " entity , id , start , end , label , target,,\n"
        ' person , 1 , "1,333", "62,5", 取る , cup1 ,,\n'
        'object, cup1, "62,5", "3 723,25", "tasse, leer",,,\n',
    ],
    ids=["clean", "windows", "mac", "title", "pasted", "german", "reordered", "spaced"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, content):
    assert list(read_timeline(saved("a.csv", content))) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "expected a header with the columns id, start, end, label"),
        ("title\nentity,id,start,stop,label\n", "line 2: .* lacks end"),
        ("id,start,end,label,Label\n", 'two columns are "label"'),
        (HEADER + "person,1,1,5,2,5,a\n", "line 2: 7 cells, but the header has 5"),
        (HEADER + "\nperson,1,3,2,a\n", "line 3: ends at 2.0 s, before its start"),
        (HEADER + "person,1,nan,2,a\n", 'line 2: "start" must be seconds'),
        (HEADER + "person,1,0,1:75,a\n", 'line 2: "end" must be seconds'),
        (HEADER + 'person,1,0.5,"1,234",a\n', 'line 2: "1,234" in "end" could be 1234 or 1.2340'),
        ("id;start;end;label\n1;0,5;1.234;a\n", "line 2: .* could be 1234"),
        (HEADER + "person,1,0,2\n", 'line 2: "label" is empty'),
        (HEADER + "robot,1,0,2,a\n", "line 2: .*person or object"),
        (HEADER + 'person,1,0,2,"a\nperson,1,2,3,b\n', "line 2: not valid CSV"),
        ("id,start,end,label,confidence\n1,0,1,a,94\n", "line 2: .*from 0 to 1"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named_with_its_line(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_timeline(saved("a.csv", content))


@pytest.mark.parametrize(
    "name",
    ["=1+1", "+a", "-a", "@SUM(A1)", "\t=a", "007", "1-2", "1e5", "1,5", "MAR1", "TRUE", "9" * 16],
)
def test_a_name_that_a_spreadsheet_would_change_is_written_as_text(tmp_path, name):
    write_timeline([Segment("person", name, 0, 1, name, name)], path := tmp_path / "a.csv")
    (row,) = csv.DictReader(path.read_text().splitlines())
    assert row["id"] == row["label"] == row["target"] == f"'{name}"
    (segment,) = read_timeline(path)
    assert str(segment.id) == segment.label == str(segment.target) == name


def test_plain_names_are_written_plainly(tmp_path):
    segments = [Segment("person", 7, 0.1 + 0.2, 1, "2nd step", "cup1", 0.5)]
    write_timeline(segments, path := tmp_path / "a.csv")
    assert path.read_text().splitlines() == [
        "entity,id,start,end,label,target,confidence",
        "person,7,0.3,1.0,2nd step,cup1,0.5",
    ]


def test_an_open_segment_is_not_written(tmp_path):
    with pytest.raises(InputError, match="needs a start and an end"):
        write_timeline([Segment("person", 1, 0, None, "a")], tmp_path / "a.csv")


def timelines(names, ids):
    milliseconds = st.integers(0, 10**6)

    def segment(entity, id, start, length, label, target, origin):
        first, last = ((origin + time) / 1000 for time in (start, start + length + 1))
        return Segment(entity, id, first, last, label, target, 0.25)

    def starting_at(origin):
        entities = st.sampled_from(["person", "object"])
        parts = (entities, ids, milliseconds, milliseconds, names, st.none() | ids, st.just(origin))
        return st.lists(st.builds(segment, *parts), max_size=5)

    return st.sampled_from([0, -5000, 1_800_000_000_000]).flatmap(starting_at).map(Timeline)


ANY_NAME = st.text(ANY_LETTER.filter(ord), min_size=1, max_size=6)
AWKWARD_NAME = st.text("'=-+ 017e.,;\"\n\ta", min_size=1, max_size=5)
NAMES = ANY_NAME | AWKWARD_NAME


@settings(derandomize=True, max_examples=200, deadline=None)
@given(timeline=timelines(NAMES, NAMES | st.integers(-(2**70), 2**70)))
def test_csv_reads_back_unchanged(tmp_path_factory, timeline):
    write_timeline(timeline, path := tmp_path_factory.getbasetemp() / "round.csv")
    assert read_timeline(path) == timeline


WORDS = st.text("ab<&\"'=é取", min_size=1, max_size=3)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(timeline=timelines(WORDS, WORDS | st.integers(0, 2)))
def test_eaf_reads_back_without_confidences(tmp_path_factory, timeline):
    write_timeline(timeline, path := tmp_path_factory.getbasetemp() / "round.eaf")
    expected = [msgspec.structs.replace(segment, confidence=None) for segment in timeline]
    assert sorted(read_timeline(path), key=repr) == sorted(expected, key=repr)
