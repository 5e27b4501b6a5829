import re

import pytest

from geovis_edge.formats.toml import parse_toml
from geovis_edge.serve.site_text import with_camera

HEADED = """\
# Branch 12

# The front door.
[cameras.door]  # since May
source = 0      # USB

# Asked for by security.
[[cameras.door.rules]]
name = "night"  # all year
hours = "22:00-06:00"

# The yard.
[cameras.yard]
source = 1

# The page.
[http]
port = 1
"""
LAYOUTS = {
    "headed": HEADED,
    "windows": HEADED.replace("\n", "\r\n"),
    "scattered": "[cameras.door]\nsource = 0\n[http]\nport = 1\n[cameras.yard]\nsource = 1",
    "rules last": '[cameras.door]\nsource = 0\n[http]\n[[cameras.door.rules]]\nname = "night"',
    "inline": "[cameras]\ndoor = {source = 0}  # USB\nyard = {source = 1}\n",
    "all inline": "cameras = {door = {source = 0}, yard = {source = 1}}\n",
    "dotted": "cameras.door.source = 0\ncameras.door.timeout = 3\nhttp.port = 1\n",
    "dotted inline": "cameras.door = {source = 0}\ncameras.yard = {source = 1}\nhttp.port = 1\n",
    "dotted within": "[cameras]\ndoor.source = 0\nyard.source = 1\n",
}
ODD = 'a.b "é"\\ #[c]'
TABLE = {"source": "rtsp://h/#", "rules": [{"name": "night", "for": 3}, {"name": ODD}]}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("old", "new"), [(None, ODD), ("door", "door"), ("door", ODD), ("door", None)]
)
def test_a_camera_is_added_changed_renamed_and_removed_in_any_layout(layout, old, new):
    text = LAYOUTS[layout]
    changed = with_camera(text, old, new, TABLE)
    before, after = parse_toml(text), parse_toml(changed)
    others = {name: table for name, table in before.pop("cameras").items() if name != old}
    assert after.pop("cameras", {}) == others | ({new: TABLE} if new else {})
    assert after == before
    if new:
        assert set(re.findall("# .*", text)) == set(re.findall("# .*", changed))


def test_only_the_changed_lines_change_and_comments_stay_with_their_tables():
    door = parse_toml(HEADED)["cameras"]["door"]
    assert with_camera(HEADED, "door", "door", door) == HEADED
    changed = with_camera(HEADED, "door", "door", door | {"source": 2})
    assert changed == HEADED.replace("source = 0", "source = 2")
    assert (
        with_camera(HEADED, "door", None, {})
        == "# Branch 12\n\n" + HEADED[HEADED.index("# The yard") :]
    )
    added = with_camera(HEADED, None, "gate", {"source": 3})
    assert added == HEADED + "\n[cameras.gate]\nsource = 3\n"
