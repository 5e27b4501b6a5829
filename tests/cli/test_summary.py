import json

import pytest

from geovis_edge.cli.summary import summary


@pytest.fixture
def timeline(tmp_path):
    path = tmp_path / "timeline.csv"
    path.write_text(
        "entity,id,start,end,label,target\n"
        "person,1,0,2,[b]pick,bin\nperson,1,10,14,[b]pick,bin\nobject,bin,0,14,still,\n"
    )
    return path


def test_the_table_shows_people_and_objects_on_request(timeline, capsys):
    summary(timeline, by_target=True)
    out = capsys.readouterr().out
    assert (
        " ".join(out.splitlines()[2].split()) == "[b]pick bin 2 6.0 100.0 3.00 3.00 2.00 4.00 10.00"
    )
    assert "still" not in out
    summary(timeline, objects=True)
    assert "still" in capsys.readouterr().out


def test_json_holds_everything(timeline, capsys):
    summary(timeline, json=True)
    result = json.loads(capsys.readouterr().out)
    assert result["people"][0]["cycle"]["mean"] == 10
    assert result["objects"][0]["seconds"] == 14
