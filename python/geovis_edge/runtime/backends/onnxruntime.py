"""The model's ONNX graph on ONNX Runtime, for networks that the native engine lacks."""

from importlib.util import find_spec

from geovis_edge import _engine
from geovis_edge.data.chunk import Floats
from geovis_edge.errors import ModelError
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.runtime.onnxruntime_import import import_onnxruntime


def status() -> str:
    return "yes" if find_spec("onnxruntime") else 'no: pip install "geovis-edge[onnxruntime]"'


def precisions(card: Card) -> tuple[str, ...]:
    return ("float32",)


def network(model: Model, precision: str, threads: int) -> _engine.Network:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # ONNX Runtime's errors have no base class of their own.
    try:
        data = model.graph.SerializeToString()
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
        names = [tensor.name for tensor in session.get_inputs()]
    except Exception as error:
        raise ModelError(str(error)) from error

    def run(inputs: Arrays) -> list[Floats]:
        try:
            return list(session.run(None, {name: inputs[name] for name in names}))
        except Exception as error:
            raise ModelError(str(error)) from error

    return _engine.Network.from_function(run, model.card.features, model.card.state_width)
