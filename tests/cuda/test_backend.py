"""backend="cuda" as users meet it: streams, state, threads, and what can go wrong."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace
from tests.runtime.playback import SIZE, ended, keep, play, spans

import geovis_edge as gv
from geovis_edge import _engine
from geovis_edge.evaluation import check_labels
from geovis_edge.nn.interface import Inputs, Outputs
from geovis_edge.runtime import backends
from geovis_edge.runtime.model_file import read_model
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime
from geovis_edge.simulation.lobby import simulate_crowd
from geovis_edge.simulation.tabletop import simulate_tabletop


def guesses(update):
    return {id: (g.label, g.target) for id, g in (update.people | update.objects).items()}


def confidences(update):
    return [g.confidence for g in (update.people | update.objects).values()]


def assert_same(got, wanted, tolerance):
    assert spans(ended(got)) == spans(ended(wanted))
    for ours, theirs in zip(got, wanted, strict=True):
        assert guesses(ours) == guesses(theirs)
        np.testing.assert_allclose(confidences(ours), confidences(theirs), atol=tolerance, rtol=0)


def coming_and_going(seed, steps=9):
    """Sizes change, so graphs are built, dropped and used again. Then everyone is new."""
    frames = list(simulate_tabletop(9, 3, steps / 10, 10, seed).tracks)[:steps]
    frames = [keep(f, slice([1, 2, 1, 9][n % 4]), slice(n % 4)) for n, f in enumerate(frames)]
    return [replace(f, time=f.time + 100 * (n >= steps - 2)) for n, f in enumerate(frames)]


def played(recognizer, frames):
    return play(recognizer.stream("coco17", SIZE), frames)


def test_state_on_the_device_follows_each_track(module):
    frames = coming_and_going(0)
    recognizer = gv.Recognizer(backend="cuda", precision="float32")
    assert (recognizer.backend, recognizer.precision) == ("cuda", "float32")
    on_cpu = gv.Recognizer(backend="cpu", precision="float32")
    assert_same(played(recognizer, frames), played(on_cpu, frames), 1e-4)


def test_a_batch_and_threads_equal_single_streams_to_the_bit(module):
    recognizer = gv.Recognizer(backend="cuda", precision="float16")
    cameras = [coming_and_going(seed, 5) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda frames: played(recognizer, frames), cameras))
    streams = [recognizer.stream("coco17", SIZE) for _ in cameras]
    steps = [
        recognizer.push(dict(zip(streams, frames, strict=True)))
        for frames in zip(*cameras, strict=True)
    ]
    for stream, wanted in zip(streams, alone, strict=True):
        assert_same([*(step[stream] for step in steps), stream.close()], wanted, 0)


@pytest.mark.gpu
@pytest.mark.parametrize("precision", ["float32", "float16"])
@pytest.mark.parametrize("name", ["tabletop", "tabletop-offline", "lobby"])
def test_recordings_pass_the_label_check(gpu, name, precision):
    if name == "lobby":
        clips = [simulate_crowd(8, 120, seed=seed).clip for seed in range(8)]
    else:
        clips = [simulate_tabletop(duration=120, seed=seed) for seed in range(8)]
    reference = gv.Recognizer(name, "cpu", precision="float32")
    result = check_labels(reference, gv.Recognizer(name, "cuda", precision=precision), clips)
    assert result.passed, result


def test_inputs_past_the_range_of_half_precision_stay_finite(module):
    model = read_model("tabletop")
    engine = backends.start_engine(model, "cuda", 1, "float16").engine
    inputs = model.probe_inputs | {"person_pairs": model.probe_inputs["person_pairs"] * 1e7}
    assert all(np.isfinite(output).all() for output in engine.forward(inputs))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("driver", "needs an NVIDIA driver"),
        ("device", "found no GPU"),
        ("architecture", r"not built for the architecture of this CPU shim \(sm_60\)"),
        ("memory", "ran out of memory"),
        ("launch", "failed while launching a step"),
    ],
)
def test_a_fault_is_a_backend_error(cuda, monkeypatch, fault, message):
    monkeypatch.setenv("GEOVIS_SHIM_FAULT", fault)
    with pytest.raises(gv.BackendError, match=message):
        gv.Recognizer(backend="cuda")


def test_a_stream_goes_on_once_memory_is_free_again(cuda, monkeypatch):
    stream = gv.Recognizer(backend="cuda", precision="float16").stream("coco17", SIZE)
    first, *rest = coming_and_going(0, 5)[:3]
    monkeypatch.setenv("GEOVIS_SHIM_FAULT", "memory")
    with pytest.raises(gv.BackendError, match="memory"):
        stream.push(first)
    monkeypatch.delenv("GEOVIS_SHIM_FAULT")
    scores = confidences([stream.push(frame) for frame in rest][-1])
    assert any(segment.id == first.person_ids[0] for segment in stream.close().ended)
    assert scores
    assert all(0 < score <= 1 for score in scores)


def test_a_build_without_cuda_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(backends.cuda, "MODULE", "geovis_edge._never_built")
    with pytest.raises(gv.BackendError, match="nvcc"):
        gv.Recognizer(backend="cuda")


def test_auto_stays_on_the_cpu(module):
    assert gv.Recognizer().backend == "cpu"


def test_an_external_network_gets_padded_tensors_and_keeps_its_state(cuda):
    model = read_model("tabletop")
    card, graph = model.card, import_onnxruntime().InferenceSession(model.graph.SerializeToString())

    def run(tensors, stream):
        def view(name):
            address, shape = tensors[name]
            assert address % 256 == 0
            kind = ctypes.c_int32 if name in ("links", "tracks", "places") else ctypes.c_float
            return np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(kind)), shape)

        inputs = {name: view(name) for name in Inputs._fields}
        assert len(inputs["object_keypoints"]) >= 1
        for name, values in zip(Outputs._fields, graph.run(None, inputs), strict=True):
            view(name)[...] = values

    network = cuda.external_network(run, card.features, card.state_width, 512, [], None)
    external = gv.Recognizer(backend="onnxruntime")
    external._engine = _engine.Engine(card.features, card.decoding, network, 1)
    frames = coming_and_going(1)
    assert_same(
        played(external, frames), played(gv.Recognizer(backend="onnxruntime"), frames), 1e-4
    )
