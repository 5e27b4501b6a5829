from geovis_edge.cli.demo import demo


def test_the_demo_labels_both_scenes_and_times_the_visits(capsys):
    demo()
    tabletop, lobby = capsys.readouterr().out.split("A synthetic lobby")
    assert "drinking" in tabletop
    # The script's uses last 22 s and 10 s.
    visits = [line.split() for line in lobby.splitlines() if "was in use for" in line]
    seconds = {words[0]: int(words[5]) for words in visits}
    assert len(visits) == 2
    assert abs(seconds["atm"] - 22) <= 1
    assert abs(seconds["check_in"] - 10) <= 1
