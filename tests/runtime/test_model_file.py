import re
import shutil

import msgspec
import numpy as np
import onnx
import pytest
from msgspec.structs import replace
from tests.runtime.playback import agreement, recognize

import geovis_edge as gv
from geovis_edge.runtime import model_file
from geovis_edge.runtime.backends import describe_backends
from geovis_edge.runtime.model_file import BUNDLED, bundled_models, read_model, write_model

ZONES = [gv.Zone(f"shelf {n}", (n / 50, 0.4, (n + 1) / 50, 0.6)) for n in range(50)]


@pytest.fixture
def model():
    return read_model("tabletop")


def rewritten(model, path, card=None, inputs=None):
    write_model(
        path, model.graph, card or model.card, inputs or model.probe_inputs, model.probe_outputs
    )
    return path


def initializer(model, name):
    return next(tensor for tensor in model.graph.graph.initializer if tensor.name == name)


@pytest.mark.parametrize("name", bundled_models())
def test_a_bundled_model_is_small_and_tells_its_terms_and_scores(name):
    card = gv.Recognizer(name).card
    assert (BUNDLED / f"{name}.onnx").stat().st_size < 3e6
    assert ("research" in card.terms) == (name != "lobby")
    assert card.credits
    assert card.rules
    assert card.scores


def test_the_graph_has_its_two_local_functions_and_standard_grus(model):
    onnx.checker.check_model(model.graph)
    functions = {(function.domain, function.name) for function in model.graph.functions}
    assert functions == {("geovis", "EntityAttention"), ("geovis", "ChannelFusion")}
    grus = [node for node in model.graph.graph.node if node.op_type == "GRU"]
    assert [onnx.helper.get_node_attr_value(gru, "linear_before_reset") for gru in grus] == [1, 1]


def test_onnxruntime_gives_the_native_timeline(recognizer, frames):
    other = gv.Recognizer(backend="onnxruntime")
    assert (recognizer.backend, other.backend) == ("cpu", "onnxruntime")
    assert agreement([(recognize(recognizer, frames), recognize(other, frames))]) > 0.995


def test_a_back_end_that_cannot_run_is_an_error():
    states = {"gpu": 'no: back end "gpu" is unknown', **describe_backends()}
    for backend in (name for name, state in states.items() if state.startswith("no")):
        with pytest.raises(gv.BackendError, match=re.escape(states[backend][4:])):
            gv.Recognizer(backend=backend)


def test_an_instruction_set_that_the_cpu_lacks_is_an_error(monkeypatch):
    monkeypatch.setenv("GEOVIS_ISA", "mmx")
    with pytest.raises(gv.BackendError, match='lacks the instruction set "mmx"'):
        gv.Recognizer()


def test_an_offline_model_refuses_to_stream_and_names_the_live_one():
    with pytest.raises(gv.ModelError, match=r'offline.*"tabletop"'):
        gv.Recognizer("tabletop-offline").stream("coco17", (640, 480))


def test_a_missing_model_lists_the_bundled_ones():
    with pytest.raises(gv.ModelError, match=r'no model "tabeltop".*tabletop'):
        gv.Recognizer("tabeltop")


@pytest.mark.parametrize("kept", [0, 10, 100_000, -10])
def test_a_cut_off_model_is_refused(tmp_path, kept):
    (path := tmp_path / "cut.onnx").write_bytes((BUNDLED / "tabletop.onnx").read_bytes()[:kept])
    with pytest.raises(gv.ModelError, match=r"cut\.onnx.*damaged"):
        gv.Recognizer(path)


def test_one_changed_weight_is_noticed(model, tmp_path):
    weights = initializer(model, "join.bias")
    weights.raw_data = bytes([weights.raw_data[0] ^ 1]) + weights.raw_data[1:]
    onnx.save(model.graph, tmp_path / "m.onnx")
    with pytest.raises(gv.ModelError, match="checksum"):
        gv.Recognizer(tmp_path / "m.onnx")


@pytest.mark.parametrize("backend", ["cpu", "onnxruntime"])
def test_a_network_that_differs_from_its_probe_never_runs(model, tmp_path, backend):
    initializer(model, "join.bias").raw_data = (model.weights["join.bias"] + 0.1).tobytes()
    with pytest.raises(gv.ModelError, match="does not reproduce its probe"):
        gv.Recognizer(rewritten(model, tmp_path / "m.onnx"), backend)


@pytest.mark.parametrize("version", ["format_version", "feature_version"])
def test_a_newer_model_is_refused_by_its_version(model, tmp_path, version):
    path = rewritten(model, tmp_path / "m.onnx", replace(model.card, **{version: 99}))
    with pytest.raises(gv.ModelError, match=f"{version.replace('_', ' ')} 99.*Upgrade"):
        gv.Recognizer(path)


def test_weights_are_never_read_from_another_file(model, tmp_path):
    onnx.save(model.graph, tmp_path / "m.onnx", save_as_external_data=True)
    with pytest.raises(gv.ModelError, match="another file"):
        gv.Recognizer(tmp_path / "m.onnx")


def test_a_huge_file_is_refused_unread(tmp_path):
    path = shutil.copy(BUNDLED / "tabletop.onnx", tmp_path / "m.onnx")
    with path.open("r+b") as file:
        file.truncate(model_file.LARGEST_FILE + 1)
    with pytest.raises(gv.ModelError, match="a model may have"):
        gv.Recognizer(path)


def runs_or_is_refused(path, frames):
    try:
        recognize(gv.Recognizer(path, "cpu"), frames[:20], zones=ZONES)
    except gv.GeoVisError:
        return "refused"
    return "ran"


@pytest.mark.parametrize("name", bundled_models())
def test_mutated_bytes_never_crash(name, frames, tmp_path):
    rng, whole = np.random.default_rng(0), (BUNDLED / f"{name}.onnx").read_bytes()
    outcomes = set()
    for _ in range(60):
        data = np.frombuffer(whole, np.uint8).copy()
        # The graph's structure lies at the two ends of the file.
        data[rng.integers(-3000, 40_000, 3)] = rng.integers(256, size=3)
        data[rng.integers(len(data), size=rng.integers(2))] ^= 0x40
        (tmp_path / "m.onnx").write_bytes(data.tobytes())
        outcomes.add(runs_or_is_refused(tmp_path / "m.onnx", frames))
    assert "refused" in outcomes


@pytest.mark.parametrize("name", bundled_models())
def test_mutations_with_a_valid_checksum_never_crash(name, frames, tmp_path):
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(120):
        model = read_model(name)
        card, inputs = msgspec.to_builtins(model.card), dict(model.probe_inputs)
        odd = int(rng.choice([-1, 0, 1, 2, 3, 33, 255, 2**31 - 1]))
        match rng.integers(4):
            case 0:
                part = card[rng.choice(["features", "decoding"])]
                key = rng.choice(
                    [key for key, value in part.items() if isinstance(value, int | float)]
                )
                part[key] = not part[key] if isinstance(part[key], bool) else odd
            case 1:
                key = rng.choice(["links", "tracks", "places"])
                inputs[key] = inputs[key].copy()
                inputs[key].flat[rng.integers(inputs[key].size)] = odd
            case 2:
                key = rng.choice(list(inputs))
                inputs[key] = inputs[key][1:] if odd % 2 else inputs[key].ravel()
            case _:
                key = rng.choice([key for key, value in model.weights.items() if value.ndim])
                weights = model.weights[key]
                changed = [weights[1:], weights.T, weights[..., 1:], weights * np.nan][odd % 4]
                initializer(model, key).CopyFrom(onnx.numpy_helper.from_array(changed, key))
        outcomes.add(
            runs_or_is_refused(rewritten(model, tmp_path / "m.onnx", card, inputs), frames)
        )
    assert outcomes == {"ran", "refused"}
