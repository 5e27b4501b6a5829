import pytest

from geovis_edge.data.timeline import Segment
from geovis_edge.errors import InputError
from geovis_edge.formats.timeline import read_timeline, write_timeline


def aligned(key, first, last, text):
    slots = f'TIME_SLOT_REF1="{first}" TIME_SLOT_REF2="{last}"'
    return annotation("ALIGNABLE_ANNOTATION", f'ANNOTATION_ID="{key}" {slots}', text)


def referring(key, parent, text):
    return annotation("REF_ANNOTATION", f'ANNOTATION_ID="{key}" ANNOTATION_REF="{parent}"', text)


def annotation(tag, attributes, text):
    value = f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
    return f"<ANNOTATION><{tag} {attributes}>{value}</{tag}></ANNOTATION>"


DOCUMENT = f"""<ANNOTATION_DOCUMENT>
<HEADER TIME_UNITS="milliseconds"><MEDIA_DESCRIPTOR TIME_ORIGIN="500"/></HEADER>
<TIME_ORDER>
  <TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="t2"/>
  <TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="4500"/>
</TIME_ORDER>
<TIER TIER_ID="hands">{referring("a4", "a3", "grip")}{referring("a5", "a3", "lift")}</TIER>
<TIER TIER_ID="task" PARTICIPANT="Anna">{aligned("a1", "t1", "t3", "pack")}</TIER>
<TIER TIER_ID="steps">{aligned("a2", "t1", "t2", "")}{aligned("a3", "t2", "t3", "take")}</TIER>
</ANNOTATION_DOCUMENT>"""


def test_subdivisions_share_their_parents_time_on_the_clock_of_the_video(saved):
    assert {(s.id, s.start, s.end, s.label) for s in read_timeline(saved("a.eaf", DOCUMENT))} == {
        ("Anna", 1, 5, "pack"),
        ("steps", 3, 5, "take"),
        ("hands", 3, 4, "grip"),
        ("hands", 4, 5, "lift"),
    }


def test_tiers_are_chosen_and_named(saved):
    path = saved("a.eaf", DOCUMENT)
    assert [s.label for s in read_timeline(path, ["task"])] == ["pack"]
    assert [s.id for s in read_timeline(path, {"hands": "Ben"})] == ["Ben", "Ben"]
    with pytest.raises(InputError, match=r'no tier "feet"\. It has: hands, task, steps'):
        read_timeline(path, ["feet"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (' TIME_VALUE="4500"', "", 'a1 on tier "task" needs a start'),
        ('ANNOTATION_REF="a3"', 'ANNOTATION_REF="a4"', "a4 refers to a4"),
        ("milliseconds", "PAL-frames", "PAL-frames"),
        ("</ANNOTATION_DOCUMENT>", "", "cut off .* line 10"),
    ],
)
def test_a_damaged_file_is_refused(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        read_timeline(saved("a.eaf", DOCUMENT.replace(old, new)))


def test_another_library_reads_what_we_write(tmp_path):
    pympi = pytest.importorskip("pympi")
    segments = [Segment("person", 7, 1, 2.5, "take", "cup"), Segment("person", 7, 2, 3, "walk")]
    write_timeline(segments, path := tmp_path / "a.eaf", video=tmp_path / "my films/café.mp4")
    document = pympi.Eaf(str(path))
    assert document.get_annotation_data_for_tier("person 7") == [(1000, 2500, "take")]
    assert document.get_annotation_data_for_tier("person2 7") == [(2000, 3000, "walk")]
    assert document.get_annotation_data_for_tier("target of person 7")[0][:3] == (1000, 2500, "cup")
    (media,) = document.media_descriptors
    assert media["MEDIA_URL"] == f"file://{tmp_path}/my films/café.mp4"
    assert media["RELATIVE_MEDIA_URL"] == "./my films/café.mp4"


def test_a_name_that_xml_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="control character"):
        write_timeline([Segment("person", 1, 0, 1, "a\x1b")], tmp_path / "a.eaf")


def test_the_least_sure_fifth_is_marked_and_the_marks_are_no_labels(tmp_path):
    segments = [
        Segment("person", 7, n, n + 1, "take", None, 0.4 if n == 3 else 0.9) for n in range(5)
    ]
    write_timeline(segments, path := tmp_path / "a.eaf")
    marks = pytest.importorskip("pympi").Eaf(str(path)).get_annotation_data_for_tier
    assert marks("unsure of person 7") == [(3000, 4000, "40% sure")]
    assert [segment.label for segment in read_timeline(path)] == ["take"] * 5
