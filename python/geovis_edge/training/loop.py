"""The training loop, on Lightning: progress, checkpoints, resuming and several devices."""

import hashlib
import logging
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import lightning
import msgspec
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.utils.data import DataLoader

from geovis_edge.errors import ModelError
from geovis_edge.nn.boundary_gate import BoundaryGate
from geovis_edge.nn.interface import Inputs, Network
from geovis_edge.runtime.card import Card
from geovis_edge.training.batches import Batches
from geovis_edge.training.losses import losses
from geovis_edge.training.muon import Muon
from geovis_edge.training.survey import class_shares

CHECKPOINT = "last.ckpt"

Monitor = Callable[[], Mapping[str, float]]

log = logging.getLogger(__name__)


class _Lesson(lightning.LightningModule):
    def __init__(self, network: Network, batches: Batches, card: Card, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.network, self.batches, self.card = network, batches, card
        self.settings = batches.settings
        self.curves: dict[str, list[float]] = {}
        self.origin = _origin(network, batches, card)
        self.class_weights = []
        for kind in ("people", "objects"):
            count = max(len(getattr(card.decoding, kind).names), 1)
            labels = [getattr(take, kind).labels for take in batches.takes]
            weights = class_shares(labels, count) ** -self.settings.balance
            weights *= np.isin(range(count), np.concatenate([np.unique(own) for own in labels]))
            self.class_weights.append(torch.tensor(weights, dtype=torch.float32))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        settings, groups = self.settings, defaultdict(list)
        for name, weight in self.network.named_parameters():
            if weight.requires_grad:
                pace = self.network.paces.get(name.split(".")[0], 1)
                groups[settings.learning_rate * pace].append(weight)
        kind = Muon if settings.optimizer == "muon" else torch.optim.AdamW
        weights = [{"params": group} for group in groups.values()]
        optimizer = kind(weights, weight_decay=settings.weight_decay, fused=True)
        steps = int(self.trainer.estimated_stepping_batches) + 1
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, list(groups), steps, pct_start=0.15
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(self, *_: Any, **__: Any) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0, foreach=True)

    def on_train_epoch_start(self) -> None:
        first_stage = self.current_epoch < self.settings.open_gates * self.settings.epochs
        self.force_gates(torch.ones(1) if first_stage else None)

    def force_gates(self, gates: Tensor | None) -> None:
        for module in self.modules():
            if isinstance(module, BoundaryGate):
                module.forced = gates

    def training_step(self, index: int, _: int) -> Tensor:
        # Dropout too follows from the step alone, so that a resumed run is the same.
        seed = np.random.SeedSequence([self.settings.seed, self.current_epoch, index])
        torch.manual_seed(int(seed.generate_state(1)[0]))
        batch = self.batches.make(self.current_epoch, index)
        if not len(batch.labels):
            return sum(
                (weight.sum() * 0 for weight in self.parameters()),
                torch.zeros((), device=self.device),
            )
        inputs = Inputs.of(batch.inputs, self.network.state_width)
        outputs = self.network(*(tensor.to(self.device) for tensor in inputs))
        parts = losses(
            outputs, batch, [w.to(self.device) for w in self.class_weights], self.settings
        )
        self.log_dict(parts, on_step=False, on_epoch=True, batch_size=1, sync_dist=True)
        return parts["loss"]

    def on_train_epoch_end(self) -> None:
        self.network.eval()
        with torch.no_grad():
            figures: dict[str, Any] = {**self.trainer.callback_metrics, **self.monitor()}
        self.network.train()
        for name, value in figures.items():
            self.curves.setdefault(name, []).append(float(value))
        if self.trainer.is_global_zero and "loss" in self.curves:
            log.info(
                "epoch %d of %d: loss %.3f",
                self.current_epoch + 1,
                self.settings.epochs,
                self.curves["loss"][-1],
            )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["card"] = msgspec.json.encode(self.card).decode()
        checkpoint["curves"] = self.curves
        checkpoint["origin"] = self.origin

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.curves = checkpoint["curves"]


def _origin(network: Network, batches: Batches, card: Card) -> dict[str, str]:
    """A digest of each thing that decides a run, under its name for the user."""
    casts = [cast for take in batches.takes for cast in (take.people, take.objects)]
    parts: dict[str, list[Any]] = {
        "the settings": [msgspec.json.encode(card.settings)],
        "the tracks or zones": [take.times for take in batches.takes]
        + [array for c in casts for array in (c.points, c.appearance, c.names.astype(str))],
        "the labels": [msgspec.json.encode(card.decoding)]
        + [cast.labels for cast in casts]
        + [take.targets for take in batches.takes],
        "the weights to start from": [weight.detach() for weight in network.parameters()],
        "the model's inputs": [msgspec.json.encode(card)],
    }
    origin = {}
    for name, arrays in parts.items():
        digest = hashlib.sha256()
        for array in arrays:
            digest.update(np.asarray(array).tobytes())
        origin[name] = digest.hexdigest()
    return origin


def _is_same_run(path: Path, origin: Mapping[str, str]) -> bool:
    earlier = _load(path)[1].get("origin", {})
    if changed := [name for name in origin if earlier.get(name) != origin[name]]:
        log.warning("starting afresh: %s have changed since %s was saved", changed[0], path)
    else:
        log.info("resuming from %s", path)
    return not changed


def _load(path: Path) -> tuple[Card, dict[str, Any]]:
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        return msgspec.json.decode(checkpoint["card"], type=Card), checkpoint
    except (RuntimeError, LookupError, EOFError, UnpicklingError, msgspec.DecodeError) as error:
        raise ModelError(f"{path} is damaged, or is no checkpoint of ours. Delete it.") from error


def read_checkpoint(path: Path) -> tuple[Card, Mapping[str, Tensor], dict[str, list[float]]]:
    """A checkpoint's card, the network's weights, and the loss curves so far."""
    card, checkpoint = _load(path)
    weights = {name.removeprefix("network."): t for name, t in checkpoint["state_dict"].items()}
    return card, weights, checkpoint["curves"]


def fit(
    network: Network, batches: Batches, card: Card, folder: Path, monitor: Monitor = dict
) -> dict[str, list[float]]:
    """Train `network` in place, going on from a checkpoint of the same run. Returns loss curves."""
    settings, checkpoint = batches.settings, folder / CHECKPOINT
    lesson = _Lesson(network, batches, card, monitor)
    resume = checkpoint.is_file() and _is_same_run(checkpoint, lesson.origin)
    saver = ModelCheckpoint(
        folder, checkpoint.stem, enable_version_counter=False, save_on_train_epoch_end=True
    )
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    torch.set_num_threads(settings.threads)
    with warnings.catch_warnings():
        # Lightning's advice on workers and folders is for its own users, not for ours.
        warnings.filterwarnings("ignore", module="lightning")
        trainer = lightning.Trainer(
            max_epochs=settings.epochs,
            devices=settings.devices,
            strategy="ddp_spawn" if settings.devices > 1 else "auto",
            callbacks=[saver],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        indices: Any = range(len(batches))
        loader = DataLoader(indices, batch_size=None)
        try:
            trainer.fit(lesson, loader, ckpt_path=checkpoint if resume else None)
        except SystemExit:  # Lightning's answer to Ctrl-C, and with status 0 to SIGTERM.
            raise KeyboardInterrupt from None
    lesson.force_gates(None)
    network.cpu().eval()
    # With several devices, only the checkpoint has the curves.
    return read_checkpoint(checkpoint)[2]
