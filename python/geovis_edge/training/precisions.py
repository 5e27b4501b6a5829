"""Which reduced precisions keep a model's labels, and recording that in its card."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from msgspec import structs
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from geovis_edge import _engine
from geovis_edge.data.dataset import Clip, Dataset
from geovis_edge.errors import InputError, ModelError
from geovis_edge.evaluation.label_check import LabelCheck, check_labels, timelines_of
from geovis_edge.formats.atomic import PathLike
from geovis_edge.formats.dataset import read_dataset
from geovis_edge.runtime.backends import cpu
from geovis_edge.runtime.card import Card
from geovis_edge.runtime.model_file import read_model, write_model
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.training.trained import Builder, Trained, load_model

LEAST_FRAMES = 2000
"""With fewer frame labels, a precision that changes one in a hundred could pass by luck."""
ENOUGH_FRAMES, ENOUGH_BYTES = 100_000, 512 << 20
"""Training checks no more than so many frames, or so much of appearance vectors."""


def check_precisions(trained: Trained, clips: Sequence[Clip]) -> dict[str, LabelCheck]:
    """The label check of each reduced precision against PyTorch, on labelled clips.

    The GPUs' "float16" is emulated: dense layers round their inputs and weights to half, and sum
    in float32.
    """
    reference = timelines_of(trained.recognizer(), clips)
    checks = {name: check_labels(reference, run, clips) for name, run in _native(trained)}
    with _HalfProducts():
        return checks | {"float16": check_labels(reference, trained.recognizer(), clips)}


def stamp_precisions(
    model: PathLike, dataset: Dataset | PathLike, network: Builder | None = None
) -> dict[str, LabelCheck]:
    """Check a model file anew on all of a dataset, and write into its card which precisions pass.

    `network` builds the module, if it is your own. The weights and the probe stay as they are.
    """
    if not Path(model).is_file():
        raise ModelError(f'no model file "{model}". To stamp a bundled model, copy it first.')
    clips = (dataset if isinstance(dataset, Dataset) else read_dataset(dataset)).clips
    loaded = read_model(model)
    checks = check_precisions(load_model(model, network), clips)
    if (frames := checks["float16"].frames) < LEAST_FRAMES:
        raise InputError(
            f"the label check needs {LEAST_FRAMES:,} frame labels, but the dataset gave {frames:,}."
        )
    card = _stamped(loaded.card, checks)
    write_model(model, loaded.graph, card, loaded.probe_inputs, loaded.probe_outputs)
    return checks


def round_weights(network: torch.nn.Module) -> None:
    """Move the dense layers' weights to the nearest 8-bit values, so that no precision moves them.

    This makes a slightly different model: score it afterwards.
    """
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear):
            weight = layer.weight.data
            unit = weight.abs().amax(1, keepdim=True).clamp(min=1e-20) / 127
            weight.div_(unit).round_().mul_(unit)


def with_precisions(trained: Trained, clips: Sequence[Clip]) -> Trained:
    """A fresh model with the precisions that pass on a sample of `clips`."""
    sample = list(_in_memory(random.Random(0).sample(clips, len(clips))))
    if sum(len(clip.tracks) for clip in sample) < LEAST_FRAMES:
        return trained
    try:
        checks = check_precisions(trained, sample)
    except InputError:
        # A model that labels nobody is still worth keeping, to see what went wrong.
        return trained
    return replace(trained, card=_stamped(trained.card, checks))


def _in_memory(clips: Sequence[Clip]) -> Iterator[Clip]:
    """Clips from their first label on, until there is enough. The checks make many passes."""
    frames = size = 0
    for clip in clips:
        start = min((segment.start for segment in clip.labels), default=math.inf)
        chunks = []
        for chunk in clip.tracks.chunks():
            if len(chunk) and chunk.times[-1] >= start:
                chunks.append(chunk)
                vectors = (chunk.people.appearance, chunk.objects.appearance)
                frames += len(chunk)
                size += sum(table.nbytes for table in vectors if table is not None)
            if enough := frames >= ENOUGH_FRAMES or size >= ENOUGH_BYTES:
                break
        if chunks:
            yield replace(clip, tracks=replace(clip.tracks, chunks=chunks.copy))
            if enough:
                return


def _stamped(card: Card, checks: Mapping[str, LabelCheck]) -> Card:
    passed = (n for n, check in checks.items() if check.passed and check.frames >= LEAST_FRAMES)
    return structs.replace(card, precisions=("float32", *sorted(passed)))


def _native(trained: Trained) -> Iterator[tuple[str, Recognizer]]:
    card = trained.card
    if not card.native:
        return
    weights = {name: tensor.numpy() for name, tensor in trained.network.state_dict().items()}
    for precision in cpu.precisions(card):
        if precision != "float32":
            network = _engine.Network.native(
                card.family, cpu.instruction_set(), weights, card.features, card.decoding, precision
            )
            engine = _engine.Engine(card.features, card.decoding, network, 1)
            yield precision, Recognizer.from_function(card, engine.forward, "cpu")


_FACTORS: dict[Any, tuple[int, int]] = {
    functional.linear: (0, 1),
    functional.conv1d: (0, 1),
    functional.conv2d: (0, 1),
    torch.baddbmm: (1, 2),  # a GRU's product with its state
}


class _HalfProducts(TorchFunctionMode):
    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        factors = _FACTORS.get(function, ())
        args = [value.half().float() if at in factors else value for at, value in enumerate(args)]
        return function(*args, **(kwargs or {}))
