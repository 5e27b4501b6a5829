from dataclasses import replace

from tests.evaluation.clips import make_clip, spell

from geovis_edge.data.chunk import Chunk
from geovis_edge.evaluation.fingerprint import fingerprint
from geovis_edge.formats.tracks_jsonl import read_tracks_jsonl, write_tracks


def test_name_clock_and_labels_do_not_matter_but_motion_does():
    original = fingerprint(make_clip(spell("a")))
    assert fingerprint(make_clip(spell("b"), "renamed", origin=1.8e9)) == original
    assert fingerprint(make_clip(spell("a"), x=2)) != original


def test_a_clip_is_known_again_in_a_file(tmp_path):
    clip = make_clip([], x=1.123456)
    write_tracks(clip.tracks, tmp_path / "copy.jsonl")
    copy = replace(clip, tracks=read_tracks_jsonl(tmp_path / "copy.jsonl"))
    assert fingerprint(copy) == fingerprint(clip)


def test_only_the_start_is_read_whatever_the_chunks():
    clip = make_clip([], seconds=60)
    chunks = (Chunk.from_frames([frame], clip.tracks.skeleton) for frame in clip.tracks)
    frame_by_frame = replace(clip, tracks=replace(clip.tracks, chunks=lambda: chunks))
    assert fingerprint(frame_by_frame) == fingerprint(clip)
    assert len(list(chunks)) > 300
