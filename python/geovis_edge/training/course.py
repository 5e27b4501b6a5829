"""From labelled clips to all that a run learns from: takes, classes, decoding and batches."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from geovis_edge.data.dataset import Clip
from geovis_edge.errors import InputError
from geovis_edge.runtime.card import Card, Features
from geovis_edge.training import survey
from geovis_edge.training.batches import Batches
from geovis_edge.training.fine_tuning import kept_labels
from geovis_edge.training.settings import Settings
from geovis_edge.training.symmetry import can_mirror
from geovis_edge.training.take import NONE, Take
from geovis_edge.training.takes import takes_of
from geovis_edge.training.waiting import with_waiting

FEW_TAKES = 8
"""So many without labels are used at least, and at most as many as have labels."""

log = logging.getLogger(__name__)


def batches_of(
    clips: Sequence[Clip], features: Features, settings: Settings, parent: Card | None
) -> Batches:
    """`parent` is the card of the model that is fine-tuned."""
    classes = survey.find_classes(clips, settings)
    if kept := parent and kept_labels(classes.people, parent):
        # The time without labels may then be any of the parent's others.
        classes, settings = (
            replace(classes, people=kept.names),
            structs.replace(settings, guess=False),
        )
    takes, unlabelled = list[Take](), list[Take]()
    for take in (take for clip in clips for take in takes_of(clip, features, classes)):
        if take.labelled_seconds:
            takes.append(take)
        elif settings.guess:
            unlabelled.append(take)
    if not takes:
        raise InputError("no labelled person has any of the model's joints in sight.")
    log.info(
        "training on %d clips, %.1f labelled minutes, %d labels",
        len(clips),
        sum(take.labelled_seconds for take in takes) / 60,
        len(classes.people),
    )
    mirror = settings.mirror == "yes"
    if settings.mirror == "auto" and not (
        mirror := can_mirror(takes, features.joints, len(classes.people))
    ):
        log.info("left and right differ in this dataset, so clips are not mirrored")
    if settings.guess and (marked := with_waiting(takes, features, len(classes.people))):
        log.info("the gaps between rows look like waiting, which the model will leave unlabelled")
        takes, classes = marked, replace(classes, people=(*classes.people, ""))
    elif settings.guess and any((t.people.seen & (t.people.labels == NONE)).any() for t in takes):
        log.info("no waiting was found between the rows, so all time will get one of the labels")

    # Clutter gets the objects' commonest label, if that is common enough to mean "untouched".
    shares = survey.class_shares([take.objects.labels for take in takes], len(classes.objects))
    still = int(shares.argmax()) if len(shares) and shares.max() > 0.5 else NONE
    decoding = survey.find_decoding(takes, classes, settings)
    decoding = structs.replace(decoding, people=kept or decoding.people)
    takes += unlabelled[:: len(unlabelled) // max(len(takes), FEW_TAKES) + 1]
    return Batches(takes, features, decoding, settings, mirror, still)
