"""From labelled clips to a model."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import torch

from geovis_edge.data.dataset import Clip, Dataset
from geovis_edge.errors import InputError, ModelError
from geovis_edge.evaluation import score_clips
from geovis_edge.evaluation.fingerprint import fingerprint
from geovis_edge.formats.atomic import PathLike, check_output
from geovis_edge.formats.dataset import read_dataset
from geovis_edge.runtime.model_file import read_model
from geovis_edge.training import survey
from geovis_edge.training.course import batches_of
from geovis_edge.training.default_rules import default_rules
from geovis_edge.training.fine_tuning import (
    inherit_weights,
    inherited_card,
    inherited_settings,
)
from geovis_edge.training.holdout import hold_out
from geovis_edge.training.loop import fit
from geovis_edge.training.precisions import with_precisions
from geovis_edge.training.pretrained import start_pretrained
from geovis_edge.training.settings import changed, preset_settings
from geovis_edge.training.trained import Builder, Trained, card_for


def train(
    dataset: Dataset | PathLike,
    output: PathLike | None = None,
    preset: str | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    exclude: Sequence[str] = (),
    fold: str | None = None,
    start_from: PathLike | None = None,
    network: Builder | None = None,
    checkpoints: PathLike | None = None,
    monitor: Callable[[Trained], Mapping[str, float]] | None = None,
) -> Trained:
    """Train on a dataset, less the groups in `exclude`, and write the model to `output` if given.

    `settings` change the preset's, by name. `fold` keeps only that fold's training clips.
    `start_from` is a model to fine-tune. `network` builds a module of your own. A run that was
    stopped goes on from the folder `checkpoints`, which by default lies beside `output` until the
    model is written.
    `monitor` is called after each epoch, and its figures join the curves.
    """
    if output is not None:
        _check_model_output(Path(output), start_from)
    if start_from is not None and preset is not None:
        raise InputError("a model to start from brings its own settings, so give no preset.")
    parent = None if start_from is None else read_model(start_from)
    base = (
        preset_settings(preset or "geovis")
        if parent is None
        else inherited_settings(parent, settings or {})
    )
    chosen = changed(base, settings or {})

    clips = _checked_clips(dataset, exclude, fold)
    contents = survey.read_contents(clips)
    clips, held_out = hold_out(clips, chosen.validation)
    features = parent.card.features if parent else survey.find_features(clips, contents, chosen)
    batches = batches_of(clips, features, chosen, parent.card if parent else None)

    torch.manual_seed(chosen.seed)
    module = (network or chosen.network.build)(features, batches.decoding)
    card = msgspec.structs.replace(
        card_for(module, features, batches.decoding, chosen, ""),
        rules=default_rules(clips, batches.decoding.people),
        trained_on_clips=tuple(map(fingerprint, clips)),
    )
    if parent is not None:
        inherit_weights(module, batches.decoding, parent)
        card = inherited_card(card, parent.card)
    elif chosen.pretrained and network is None:
        seconds = sum(take.labelled_seconds for take in batches.takes)
        card = start_pretrained(module, chosen, card, seconds)
    with ExitStack() as stack:
        folder = checkpoints or (output and f"{output}.checkpoints")
        folder = Path(folder or stack.enter_context(tempfile.TemporaryDirectory()))
        figures = partial(monitor, Trained(module, card)) if monitor else dict
        trained = Trained(module, card, fit(module, batches, card, folder, figures))
    module.finish_training()
    if held_out:
        trained = _with_scores(trained, held_out)
    trained = with_precisions(trained, [*held_out, *clips])
    if output is not None:
        trained.save(output)
        if checkpoints is None:
            shutil.rmtree(folder)
    return trained


def _check_model_output(output: Path, start_from: PathLike | None) -> None:
    """Only an earlier model may be replaced, which keeps every file of the dataset safe."""
    check_output(output, [start_from] if start_from else [])
    if output.is_file() and output.stat().st_size:
        try:
            read_model(output.absolute())
        except ModelError as error:
            raise InputError(
                f"{output} exists and is no model, so it is not replaced. Choose another name."
            ) from error


def _checked_clips(
    dataset: Dataset | PathLike, exclude: Sequence[str], fold: str | None
) -> list[Clip]:
    dataset = dataset if isinstance(dataset, Dataset) else read_dataset(dataset)
    if fold is not None:
        folds = {each.name: each.train for each in dataset.folds()}
        if fold not in folds:
            raise InputError(f'there is no fold "{fold}". The folds are: {", ".join(folds)}.')
        dataset = folds[fold]
    dataset = dataset.select(exclude=exclude)
    dataset.check_labels()
    return dataset.clips


def _with_scores(trained: Trained, clips: Sequence[Clip]) -> Trained:
    recognizer = trained.recognizer()
    report = score_clips(clips, lambda clip: recognizer.recognize(clip.tracks, clip.zones))
    people, labels = report.people, trained.card.person_labels
    rows = [s.label for clip in clips for s in clip.labels if s.entity == "person"]
    scores = {
        "F1@10/25/50 of people, on held-out data": " / ".join(
            f"{f:.1f}" for f in people.f1.values()
        ),
        "F1@50 if predictions in unlabelled time are false": f"{people.strict_f1:.1f}",
        "These rest on": f"{len(rows)} rows, of {len(set(rows))} of the {len(labels)} labels, from"
        " the end of what was trained on. Other people and cameras can score far lower.",
    }
    return replace(trained, card=msgspec.structs.replace(trained.card, scores=scores))
