"""A TFLite graph, run by LiteRT."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray


class LiteNetwork:
    """Cameras share it. An interpreter holds state, so each run under way has its own."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: SimpleQueue[Any] = SimpleQueue()
        first = self._interpreter()
        [self.input], self.outputs = first.get_input_details(), first.get_output_details()
        self._idle.put(first)

    def run(self, crop: NDArray[Any]) -> list[NDArray[Any]]:
        """One crop's outputs, without their batch axis and still quantised."""
        try:
            interpreter = self._idle.get_nowait()
        except Empty:
            interpreter = self._interpreter()
        interpreter.set_tensor(self.input["index"], np.asarray(crop[None], self.input["dtype"]))
        interpreter.invoke()
        results = [interpreter.get_tensor(output["index"])[0] for output in self.outputs]
        self._idle.put(interpreter)
        return results

    def _interpreter(self) -> Any:
        # These networks take a millisecond or a few, which a second thread would spend spinning.
        interpreter = Interpreter(model_content=self._content, num_threads=1)
        interpreter.allocate_tensors()
        return interpreter


@contextmanager
def without_greeting() -> Iterator[None]:
    """LiteRT announces its first graph on standard error, and has no setting against that."""
    with TemporaryFile() as said, os.fdopen(os.dup(2), "wb") as original:
        os.dup2(said.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)
            said.seek(0)
            original.writelines(line for line in said if b"XNNPACK delegate" not in line)
