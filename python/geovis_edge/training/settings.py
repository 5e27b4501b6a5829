"""The settings of a training run, and the presets."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from geovis_edge.data.skeleton import LAYOUTS
from geovis_edge.errors import InputError
from geovis_edge.nn.geovis import GeoVisSizes
from geovis_edge.nn.scene import SceneSizes
from geovis_edge.nn.window_gcn import EfficientGCNSizes, SPGCNSizes
from geovis_edge.runtime.card import Lag, Rate

Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=1e3)]
Positive = Annotated[float, Meta(gt=0, le=1e4)]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """docs/training.md explains each."""

    network: GeoVisSizes | SceneSizes | EfficientGCNSizes | SPGCNSizes = GeoVisSizes()

    joints: tuple[str, ...] = ()
    rate: Rate = 10.0
    near_people: Annotated[int, Meta(ge=0, le=32)] = 2
    near_objects: Annotated[int, Meta(ge=1, le=32)] = 4
    reach: Positive = 4.0
    absolute: bool = False
    zones_only: bool = False
    appearance: bool = True
    names: Literal["none", "zones", "all"] = "zones"

    offline: bool = False
    lag: Lag = 7
    viterbi: Weight = 2.0
    least_confidence: Share = 0.3
    unlabelled: str = ""
    guess: bool = True

    mirror: Literal["auto", "yes", "no"] = "auto"
    speed: Annotated[float, Meta(ge=1, le=10)] = 2.0
    distortion: Weight = 1.0
    crowd: Share = 0.4
    noise: Share = 0.3
    low_rates: Share = 0.0
    rest: str = ""

    pretrained: bool = True
    epochs: Count = 70
    batch: Count = 4
    seconds: Positive = 12.0
    optimizer: Literal["adamw", "muon"] = "muon"
    learning_rate: Positive = 8e-3
    weight_decay: Weight = 0.15
    label_smoothing: Share = 0.05
    balance: Share = 0.25
    smoothing: Weight = 0.0
    target_loss: Weight = 0.5
    interaction_loss: Weight = 0.5
    open_gates: Share = 0.0
    boundary_width: Positive = 1.0
    validation: Annotated[float, Meta(ge=0, le=0.9)] | None = None
    seed: Annotated[int, Meta(ge=0, lt=1 << 32)] = 0
    devices: Count = 1
    threads: Count = 1


_OFFLINE = Settings(offline=True, lag=30, viterbi=0.25, epochs=60, seconds=16.0, smoothing=0.15)
_SCENE = Settings(
    network=SceneSizes(),
    # The paper's 14 joints. Unlike the nose, the head can be found from behind.
    joints=("head", *LAYOUTS["scene14"][1:]),
    rate=5.0,
    near_people=0,
    zones_only=True,
    appearance=False,
    names="none",
    lag=3,
    viterbi=1.0,
    guess=False,
    speed=1.35,
    distortion=1.0,
    crowd=0.0,
    low_rates=0.15,
    epochs=100,
    batch=8,
    optimizer="muon",
    learning_rate=1e-2,
    seconds=20.0,
    weight_decay=0.05,
)
_WINDOWS = msgspec.structs.replace(
    _SCENE, offline=True, seconds=4.0, epochs=50, batch=16, learning_rate=2e-3, optimizer="adamw"
)

PRESETS = {
    "geovis": Settings(),
    "geovis-offline": _OFFLINE,
    "geovis-paper": msgspec.structs.replace(
        _OFFLINE,
        network=GeoVisSizes(c1=128, c2=256, c3=512, gru=512, pair=64, dropout=0.1),
        absolute=True,
        guess=False,
        near_objects=5,
        reach=1e4,
        crowd=0.0,
        noise=0.0,
        batch=16,
        optimizer="adamw",
        learning_rate=1e-4,
        smoothing=0.0,
        weight_decay=0.01,
        open_gates=0.5,
        boundary_width=4.0,
    ),
    "scene": _SCENE,
    "efficient-gcn": msgspec.structs.replace(_WINDOWS, network=EfficientGCNSizes()),
    "spgcn": msgspec.structs.replace(_WINDOWS, network=SPGCNSizes()),
}


def preset_settings(preset: str) -> Settings:
    """A preset by its name."""
    if preset not in PRESETS:
        raise InputError(f'unknown preset "{preset}". The presets are: {", ".join(PRESETS)}.')
    return PRESETS[preset]


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Apply changes by name, the network's too. Values may be text, as on a command line."""
    values = msgspec.to_builtins(settings)
    network = values["network"]
    known = [*(values.keys() - {"network"}), *(network.keys() - {"family"})]
    for key, value in changes.items():
        if key not in known:
            raise InputError(
                f'unknown setting "{key}". The settings are: {", ".join(sorted(known))}.'
            )
        listed = key == "joints" and isinstance(value, str)
        (network if key in network else values)[key] = value.split(",") if listed else value
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"bad setting: {str(error).replace('$.', '')}.") from error
