"""Who attends to what at one moment, for `plots.attention.plot_attention`."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from geovis_edge import _engine
from geovis_edge.data.frame import Id
from geovis_edge.data.timeline import Entity
from geovis_edge.data.tracks import Tracks
from geovis_edge.errors import InputError, ModelError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.nn.entity_attention import EntityAttention
from geovis_edge.nn.interface import Inputs
from geovis_edge.runtime.camera import Zones, camera_for
from geovis_edge.training.trained import Trained, load_model

CONTEXT_SECONDS = 30


@torch.no_grad()
def attention_at(
    model: Trained | PathLike, tracks: Tracks, time: float, zones: Zones = None
) -> list[tuple[Entity, Id, Entity, Id, float]]:
    """The entity graph's weights at the step nearest to `time`: receiver, sender and weight."""
    trained = model if isinstance(model, Trained) else load_model(model)
    features = trained.card.features
    block = next((m for m in trained.network.modules() if isinstance(m, EntityAttention)), None)
    if block is None:
        raise ModelError("this model has no entity graph, so nobody attends to anything.")
    nearby = (frame for frame in tracks if abs(frame.time - time) <= CONTEXT_SECONDS)
    excerpt = Tracks.from_frames(nearby, tracks.skeleton, tracks.size, tracks.source)
    rows = _engine.featurize(
        features, [camera_for(features, tracks.skeleton, tracks.size, zones)], [excerpt]
    )
    distance = np.abs(rows["times"] - time)
    if distance.min(initial=np.inf) > 1 / features.rate:
        raise InputError(f"{tracks.source} has nobody and nothing in sight at {time} s.")

    calls: list[Sequence[Tensor]] = []
    with block.register_forward_pre_hook(lambda _, arguments: calls.append(arguments)):
        trained.network(*Inputs.of(rows["inputs"], trained.card.state_width))
    weights = torch.cat([kind[0] for kind in block.attend(*calls[0], *block.parameters())], 1)

    def entity(row: int) -> tuple[Entity, Id]:
        return "person" if row < len(rows["candidates"]) else "object", rows["ids"][
            rows["row_ids"][row]
        ]

    return [
        (*entity(row), *entity(sender), float(weights[row, slot]))
        for row in np.flatnonzero(rows["times"] == rows["times"][distance.argmin()]).tolist()
        for slot, sender in enumerate(rows["inputs"]["links"][row].tolist())
        if sender >= 0
    ]
