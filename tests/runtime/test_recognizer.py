import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.runtime.playback import SIZE, ended, play, recognize

import geovis_edge as gv
from geovis_edge.runtime.model_file import BUNDLED


def test_a_pickle_runs_in_a_process_that_has_no_model_file(frames, tmp_path):
    model = shutil.copy(BUNDLED / "tabletop-offline.onnx", tmp_path / "mine.onnx")
    recognizer = gv.Recognizer(model)
    gv.write_tracks(gv.Tracks.from_frames(frames, "coco17", SIZE), tmp_path / "clip.jsonl")
    model.unlink()
    script = (
        "import pickle, sys\n"
        "pickle.dump(pickle.load(sys.stdin.buffer).recognize('clip.jsonl'), sys.stdout.buffer)"
    )
    # With -S, as under the sanitizers, so that both processes have the same build.
    python = [sys.executable, *["-S"] * sys.flags.no_site]
    answer = subprocess.check_output(
        [*python, "-c", script], input=pickle.dumps(recognizer), cwd=tmp_path
    )
    assert pickle.loads(answer) == recognize(recognizer, frames)


def test_a_pickle_keeps_the_back_end_that_was_asked_for():
    recognizer = gv.Recognizer("lobby", "onnxruntime")
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(recognizer))))
    assert (copy.backend, copy.card) == ("onnxruntime", recognizer.card)


@pytest.mark.parametrize(("backend", "threads"), [("cpu", 1), ("cpu", 2), ("onnxruntime", 1)])
def test_threads_that_share_a_recognizer_get_what_each_gets_alone(frames, backend, threads):
    recognizer = gv.Recognizer(backend=backend, threads=threads)

    def recording(part):
        return recognize(recognizer, part)

    def camera(part):
        return ended(play(recognizer.stream("coco17", SIZE), part))

    def cameras(part):
        streams = [recognizer.stream("coco17", SIZE) for _ in range(8)]
        steps = [recognizer.push(dict.fromkeys(streams, frame)) for frame in part]
        return [ended([*(step[s] for step in steps), s.close()]) for s in streams]

    jobs = [
        (job, frames[n : n + 90]) for n in (0, 120, 240) for job in (recording, camera, cameras)
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        together = [pool.submit(*job) for job in jobs]
    assert [future.result() for future in together] == [job(part) for job, part in jobs]


def test_an_offline_model_of_ones_own_names_the_live_preset_and_no_bundled_model(tmp_path):
    recognizer = gv.Recognizer(shutil.copy(BUNDLED / "tabletop-offline.onnx", tmp_path / "m.onnx"))
    with pytest.raises(gv.ModelError, match=r'm\.onnx is offline.*preset "geovis"') as refusal:
        recognizer.stream("coco17", SIZE)
    assert "tabletop" not in str(refusal.value)
