"""A network in PyTorch with its card: from training, a checkpoint or a model file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import torch

from geovis_edge.data.chunk import Floats
from geovis_edge.errors import ModelError
from geovis_edge.formats.atomic import PathLike
from geovis_edge.nn.interface import Inputs, Network
from geovis_edge.runtime.card import Card, Decoding, Features
from geovis_edge.runtime.model_file import Arrays, read_model
from geovis_edge.runtime.recognizer import Recognizer
from geovis_edge.training.export import export_model
from geovis_edge.training.loop import CHECKPOINT, read_checkpoint
from geovis_edge.training.settings import Settings

Builder = Callable[[Features, Decoding], Network]


@dataclass(frozen=True)
class Trained:
    """A network that is ready to run."""

    network: Network
    card: Card
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Each loss, by epoch."""

    def recognizer(self) -> Recognizer:
        """Run the network in PyTorch itself, so that it need not export."""

        @torch.no_grad()
        def run(arrays: Arrays) -> list[Floats]:
            outputs = self.network(*Inputs.of(arrays, self.card.state_width))
            return [tensor.numpy() for tensor in outputs]

        return Recognizer.from_function(self.card, run, "pytorch")

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        export_model(self.network, self.card, path)


def card_for(
    network: Network,
    features: Features,
    decoding: Decoding,
    settings: Settings,
    about: str,
) -> Card:
    """The card of a network before it is scored."""
    return Card(
        family=network.family,
        native=network.native,
        state_width=network.state_width,
        weights=sum(weight.numel() for weight in network.parameters()),
        features=features,
        decoding=decoding,
        settings=msgspec.json.decode(msgspec.json.encode(settings)),
        about=about,
    )


def load_checkpoint(path: PathLike, network: Builder | None = None) -> Trained:
    """Open a checkpoint or its folder. `network` builds the module, if it is your own."""
    file = Path(path) / CHECKPOINT if Path(path).is_dir() else Path(path)
    card, weights, curves = read_checkpoint(file)
    return Trained(_restored(card, weights, network, file), card, curves)


def load_model(model: PathLike, network: Builder | None = None) -> Trained:
    """Bring a bundled model or a model file back into PyTorch."""
    loaded = read_model(model)
    weights = {name: torch.tensor(array) for name, array in loaded.weights.items()}
    return Trained(_restored(loaded.card, weights, network, model), loaded.card)


def _restored(
    card: Card, weights: Mapping[str, torch.Tensor], build: Builder | None, source: PathLike
) -> Network:
    build = build or msgspec.convert(card.settings, Settings).network.build
    module = build(card.features, card.decoding)
    try:
        module.load_state_dict({name: weights[name] for name in module.state_dict()})
    except (RuntimeError, KeyError) as error:
        raise ModelError(
            f"{source} holds another network: pass the function that builds it ({error})."
        ) from error
    return module.eval()
