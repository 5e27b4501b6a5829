"""What training minimises."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from geovis_edge.nn.geovis import GeoVisSizes
from geovis_edge.nn.interface import Outputs
from geovis_edge.nn.keypoint_attention import MASKED
from geovis_edge.training.batches import Batch
from geovis_edge.training.settings import Settings
from geovis_edge.training.take import NONE

WEIGHTS = {"people": 1.0, "objects": 1.0, "next label": 0.1, "boundary": 0.5}
WEIGHTS |= {"ruled out": 1.0, "guesses": 1.0}
SURE = 0.6
"""In unlabelled time, the network is taught its own guess from this probability on."""
LIVE_GATE_DELAY = 2
"""Steps. A causal network can only notice a boundary after it."""
GATE_ODDS = -1.0
"""The gate opens from these log odds of a boundary: at even odds it would hardly ever."""


def losses(
    outputs: Outputs, batch: Batch, class_weights: Sequence[Tensor], settings: Settings
) -> dict[str, Tensor]:
    """Each part of the loss, and their weighted sum as "loss"."""
    device, people = outputs.gates.device, len(batch.targets)
    labels, targets, boundaries, previous, ruled_out = (
        torch.as_tensor(array, device=device) for array in batch[1:]
    )
    window = targets.shape[1]
    parts: dict[str, Tensor] = {}

    next_label = roughness = outputs.gates.new_zeros(())
    for name, scores, rows, weights in zip(
        ("people", "objects"),
        (outputs.person_scores, outputs.object_scores),
        (slice(0, people), slice(people, None)),
        class_weights,
        strict=True,
    ):
        # Classes before moments, so that the softmax runs along long rows.
        logits = scores.T.unflatten(0, (window + 1, len(weights)))
        # A label that is inherited and has no example takes no part, and so is not trained away.
        taught = (weights > 0)[:, None]
        logs = logits.masked_fill(~taught, MASKED).log_softmax(1) * taught
        wanted = labels[rows].T
        parts[name] = _cross_entropy(
            logs[:window], wanted[:window], weights, settings.label_smoothing
        )
        if name == "people" and settings.guess:
            parts["ruled out"] = _ruled_out(logs[:window], ruled_out.T, wanted[:window])
            sure, guess = logs[:window].detach().masked_fill(~taught, MASKED).max(1)
            used = (sure.exp() > SURE) & (wanted[:window] == NONE) & (guess != ruled_out.T)
            parts["guesses"] = (used.sum() / max(used.numel(), 1)) * _cross_entropy(
                logs[:window], guess.masked_fill(~used, NONE), weights, settings.label_smoothing
            )
        next_label = next_label + _cross_entropy(logs[window:], wanted[window:], weights, 0)
        if settings.smoothing and len(scores):
            steps = logs[0] - logs[0].detach()[:, previous[rows] - rows.start]
            roughness = roughness + steps.square().clamp(max=16).mean()
    parts["next label"] = next_label

    slots = len(outputs.target_scores) // max(people, 1)
    links = torch.as_tensor(batch.inputs["links"], device=device)
    empty = links[:people, links.shape[1] - slots :].T < 0
    scores = (
        outputs.target_scores.view(people, slots, window)
        .permute(2, 1, 0)
        .masked_fill(empty, MASKED)
    )
    logs = functional.pad(scores, (0, 0, 0, 1)).log_softmax(1)
    parts["target"] = _cross_entropy(logs, targets.T, logs.new_ones(slots + 1), 0)

    logits = outputs.gates[:, 0]
    if isinstance(settings.network, GeoVisSizes):
        logits = logits + GATE_ODDS
        late = boundaries - (0 if settings.offline else LIVE_GATE_DELAY)
        gate, truth = "boundary", torch.exp(-0.5 * (late / settings.boundary_width) ** 2)
    else:  # The scene paper's second task.
        gate, truth = "interaction", targets[:, 0] < slots
    known = labels[:, 0] != NONE
    errors = functional.binary_cross_entropy_with_logits(
        logits, truth.float(), known.float(), reduction="sum"
    )
    parts[gate] = errors / known.sum().clamp(min=1)

    shares = WEIGHTS | {"target": settings.target_loss, "interaction": settings.interaction_loss}
    total = sum(
        (shares[name] * part for name, part in parts.items()), settings.smoothing * roughness
    )
    return {"loss": total, **parts}


def _ruled_out(logs: Tensor, wrong: Tensor, labels: Tensor) -> Tensor:
    """The log loss of "any label but this", in which a moment weighs as a labelled one does."""
    chances = logs.gather(1, wrong.clamp(min=0).unsqueeze(1)).squeeze(1).exp() * (wrong != NONE)
    return -torch.log1p(-0.99 * chances).sum() / (labels != NONE).sum().clamp(min=1)


def _cross_entropy(logs: Tensor, labels: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    """The weighted mean over (moments, classes, rows); 0 if nothing is labelled."""
    known = labels.clamp(min=0)
    weight = weights[known] * (labels != NONE)
    errors = -logs.gather(1, known.unsqueeze(1)).squeeze(1)
    if smoothing:
        errors = errors.lerp(-logs.sum(1) / weights.count_nonzero().clamp(min=1), smoothing)
    return (errors * weight).sum() / weight.sum().clamp(min=1e-6)
