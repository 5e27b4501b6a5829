"""backend="tensorrt" from end to end, on the stand-in and the CUDA shim."""

import sys

import pytest
from msgspec.structs import replace
from tests.cuda.test_backend import assert_same, coming_and_going, played
from tests.runtime.playback import SIZE, spans

import geovis_edge as gv
from geovis_edge.runtime.backends import describe_backends
from geovis_edge.runtime.model_file import read_model, write_model
from geovis_edge.simulation.lobby import simulate_crowd
from geovis_edge.simulation.tabletop import simulate_tabletop

LIVE, RECORDING = 0, 1

pytestmark = pytest.mark.usefixtures("cuda")


@pytest.fixture
def standard(monkeypatch):
    """For tests of many rows, on which kernels are slow on the shim."""
    monkeypatch.setenv("GEOVIS_TENSORRT_PLUGINS", "0")


@pytest.fixture
def engines_alone(standard, monkeypatch):
    """A step that no engine holds is then an error."""
    monkeypatch.setattr("geovis_edge.runtime.backends.cuda.network", lambda *_: None)


@pytest.fixture
def short_gaps(monkeypatch):
    """The live engine then holds only a few steps."""
    monkeypatch.setattr("geovis_edge.runtime.backends.tensorrt.profiles.PERSON_MEMORY", 0.5)


def on(backend, model="tabletop"):
    return gv.Recognizer(model, backend, precision="float32")


def cache_files(tmp_path):
    return sorted((tmp_path / "cache" / "geovis-edge" / "tensorrt").iterdir())


def after_a_long_gap(people, objects):
    """Objects are held through the gap, so one push has many steps."""
    frames = list(simulate_tabletop(people, objects, duration=0.6).tracks)
    return [replace(frame, time=frame.time + 4 * (n >= 3)) for n, frame in enumerate(frames)]


def together(recognizer, cameras):
    """Each camera's updates, from batched pushes."""
    streams = [recognizer.stream("coco17", SIZE) for _ in cameras]
    frames = zip(*cameras, strict=True)
    steps = [recognizer.push(dict(zip(streams, each, strict=True))) for each in frames]
    return [[*(step[stream] for step in steps), stream.close()] for stream in streams]


def assert_as_on_the_cpu(recognizer, cameras):
    for updates, frames in zip(together(recognizer, cameras), cameras, strict=True):
        assert_same(updates, played(on("cpu"), frames), 1e-4)


def outgrowing():
    """One push has more tracks than the second engine, and more steps than the first."""
    return [list(simulate_tabletop(2, 70, duration=0.6).tracks), after_a_long_gap(1, 1)]


def test_state_follows_each_track_through_changing_sizes(trt):
    recognizer, frames = on("tensorrt"), coming_and_going(0)
    assert recognizer.backend == "tensorrt"
    assert_same(played(recognizer, frames), played(on("cpu"), frames), 1e-4)


def test_a_batch_equals_single_streams(trt, standard):
    assert_as_on_the_cpu(on("tensorrt"), [coming_and_going(seed, 5) for seed in range(3)])


def test_a_long_gap_takes_the_second_engine_and_keeps_the_state(trt, standard, short_gaps):
    frames = after_a_long_gap(2, 3)
    recognizer = on("tensorrt")
    trt.calls.clear()
    assert_same(played(recognizer, frames), played(on("cpu"), frames), 1e-4)
    assert [engine for engine, _ in trt.calls] == [LIVE] * 3 + [RECORDING] + [LIVE] * 2


def test_any_number_of_cameras_fits_the_first_engine_though_one_drops_out(trt, engines_alone):
    recognizer = on("tensorrt")
    streams = [recognizer.stream("coco17", SIZE) for _ in range(100)]
    first, second = simulate_tabletop(4, 8, duration=0.2).tracks
    trt.calls.clear()
    recognizer.push(dict.fromkeys(streams, first))
    recognizer.push(dict.fromkeys(streams, second) | {streams[10]: replace(second, time=2.9)})
    assert {engine for engine, _ in trt.calls} == {LIVE}


@pytest.mark.parametrize(
    ("model", "people", "objects"),
    [("tabletop", 1, 0), ("tabletop", 4, 8), ("tabletop-offline", 4, 8), ("lobby", 4, 4)],
)
def test_a_recording_fits_the_first_engine(trt, engines_alone, model, people, objects):
    if model == "lobby":
        clip = simulate_crowd(people, 90, machines=objects).clip
    else:
        clip = simulate_tabletop(people, objects, duration=90)
    got, wanted = (on(b, model).recognize(clip.tracks, clip.zones) for b in ("tensorrt", "cpu"))
    assert spans(got) == spans(wanted)


def test_a_step_too_large_for_the_engines_needs_no_build(trt, standard, short_gaps):
    recognizer = on("tensorrt")
    trt.calls.clear()
    assert_as_on_the_cpu(recognizer, outgrowing())
    # Our kernels take the state at the fourth push, and give it back.
    assert (len(trt.builds), [engine for engine, _ in trt.calls]) == (2, [LIVE] * 5)


def test_without_our_kernels_such_a_step_says_what_to_build(trt, engines_alone, short_gaps):
    recognizer = on("tensorrt")
    with pytest.raises(gv.BackendError, match=r"no TensorRT engine holds .*geovis export"):
        together(recognizer, outgrowing())
    assert_as_on_the_cpu(recognizer, [after_a_long_gap(2, 3)])


@pytest.mark.parametrize("engine", [LIVE, RECORDING])
def test_an_engine_that_fails_the_probe_is_refused_and_not_cached(trt, tmp_path, engine):
    trt.faulty_build = engine
    with pytest.raises(gv.ModelError, match="does not reproduce"):
        on("tensorrt", "lobby")
    assert not (tmp_path / "cache").exists()


def test_an_engine_with_other_output_shapes_writes_nothing(trt, tmp_path):
    model = read_model("lobby")
    card = replace(model.card, decoding=replace(model.card.decoding, window=3))
    write_model(tmp_path / "odd.onnx", model.graph, card, model.probe_inputs, model.probe_outputs)
    shape = rf"\(7, {4 * len(card.person_labels)}\)"
    with pytest.raises(gv.ModelError, match=f"expected person_scores of shape {shape}"):
        on("tensorrt", tmp_path / "odd.onnx")
    assert not trt.calls


def test_the_cache_serves_the_next_start_with_memory_for_live_steps_only(trt):
    on("tensorrt", "lobby")
    trt.contexts.clear()
    on("tensorrt", "lobby")
    assert (len(trt.builds), set(trt.contexts)) == (2, {LIVE})


def test_each_model_precision_form_and_gpu_has_its_own_engine(trt, cuda, monkeypatch, tmp_path):
    on("tensorrt", "lobby")
    gv.Recognizer("lobby", "tensorrt", precision="float16")
    monkeypatch.setenv("GEOVIS_TENSORRT_PLUGINS", "0")
    on("tensorrt", "lobby")
    on("tensorrt", "tabletop")
    monkeypatch.setattr(cuda, "device", lambda: ("Orin", 8, 7))
    on("tensorrt", "lobby")
    assert len(trt.builds) / 2 == len(cache_files(tmp_path)) == 5


@pytest.mark.parametrize("fault", ["empty", "cut", "flipped", "upgrade", "unloadable"])
def test_a_stale_or_damaged_cache_is_rebuilt_in_place(trt, tmp_path, fault):
    on("tensorrt", "lobby")
    (file,) = cache_files(tmp_path)
    content = file.read_bytes()
    middle = len(content) // 2
    flipped = content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
    file.write_bytes(
        {"empty": b"", "cut": content[:middle], "flipped": flipped}.get(fault, content)
    )
    if fault == "upgrade":
        trt.__version__ = "12.0.0"
    trt.driver += fault == "unloadable"
    for _ in range(2):
        on("tensorrt", "lobby")
    assert (len(trt.builds), cache_files(tmp_path)) == (4, [file])


def test_it_runs_where_the_cache_cannot_be_written(trt, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert on("tensorrt", "lobby").backend == "tensorrt"
    assert "built again" in caplog.text


def test_without_a_driver_tensorrt_is_never_started(trt, monkeypatch):
    monkeypatch.setenv("GEOVIS_SHIM_FAULT", "driver")
    with pytest.raises(gv.BackendError, match="driver"):
        on("tensorrt")
    assert not trt.builds
    assert describe_backends()["tensorrt"].startswith("no: ")


def test_a_driver_too_old_for_this_tensorrt_names_the_other_package(trt):
    trt.starts = False
    assert describe_backends()["tensorrt"].startswith("no: ")
    with pytest.raises(gv.BackendError, match="pip install tensorrt-cu12"):
        on("tensorrt")


def test_jetpack_6_0_is_too_old(trt):
    assert describe_backends()["tensorrt"] == f"yes ({trt.__version__})"
    trt.__version__ = "8.6.2"
    with pytest.raises(gv.BackendError, match=r"10\.3 \(JetPack 6\.1\).*8\.6\.2"):
        on("tensorrt")


@pytest.mark.parametrize(
    ("machine", "advice"), [("x86_64", r"geovis-edge\[tensorrt\]"), ("aarch64", "system-site")]
)
def test_a_missing_tensorrt_says_how_to_get_it(monkeypatch, machine, advice):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.setattr("platform.machine", lambda: machine)
    with pytest.raises(gv.BackendError, match=advice):
        on("tensorrt")
