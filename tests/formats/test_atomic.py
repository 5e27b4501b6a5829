import os

import pytest

from geovis_edge.errors import InputError
from geovis_edge.formats.atomic import atomic_folder, atomic_output


def write_then_fail(opened):
    with opened as draft:
        (draft / "part" if draft.is_dir() else draft).write_text("half")
        raise KeyboardInterrupt


def test_a_failure_keeps_the_old_file_and_leaves_nothing_else(saved):
    path = saved("out.csv", "old")
    with pytest.raises(KeyboardInterrupt):
        write_then_fail(atomic_output(path))
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_a_replaced_file_keeps_its_links_and_permissions(saved, tmp_path):
    path, link = saved("out.csv", "old"), tmp_path / "link.csv"
    path.chmod(0o600)
    link.symlink_to(path)
    with atomic_output(link) as draft:
        draft.write_text("new")
    assert (path.read_text(), link.is_symlink(), path.stat().st_mode & 0o777) == (
        "new",
        True,
        0o600,
    )


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with atomic_output(pipe) as draft:
        assert draft == pipe
    assert pipe.is_fifo()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no folder .*gone"):
        write_then_fail(atomic_output(tmp_path / "gone" / "out.csv"))


def test_a_folder_appears_whole_and_replaces_no_files(saved, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_then_fail(atomic_folder(tmp_path / "set"))
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match="already exists"):
        write_then_fail(atomic_folder(saved("set/mine.csv", "kept").parent))
