"""The aarch64 side of emulated.py: answers pickled requests until its input ends."""

import pickle
import platform
import sys

from geovis_edge import _engine

engines = []


def load(family, instruction_set, weights, features, decoding, precision):
    network = _engine.Network.native(
        family, instruction_set, weights, features, decoding, precision
    )
    engines.append(_engine.Engine(features, decoding, network, 1))
    return len(engines) - 1


ANSWERS = {
    "machine": platform.machine,
    "instruction_sets": _engine.instruction_sets,
    "load": load,
    "forward": lambda number, inputs: engines[number].forward(inputs),
}

while sys.stdin.buffer.peek():
    name, *arguments = pickle.load(sys.stdin.buffer)
    try:
        answer = ANSWERS[name](*arguments)
    except Exception as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer, protocol=4)
    sys.stdout.flush()
