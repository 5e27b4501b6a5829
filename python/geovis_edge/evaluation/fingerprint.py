"""Knowing a clip again, so that a model can tell its own training data."""

import hashlib

import numpy as np

from geovis_edge.data.dataset import Clip

SKELETONS = 256


def fingerprint(clip: Clip) -> str:
    """A short digest of the clip's first skeletons, in whole pixels.

    It survives a new name, new ids, a new clock and corrected labels, and reads only the start
    of the tracks.
    """
    digest = hashlib.blake2b(digest_size=8)
    wanted = SKELETONS
    for chunk in clip.tracks.chunks():
        joints = chunk.people.values[:wanted, :, :2]
        digest.update(np.nan_to_num(joints).round().astype("<i4").tobytes())
        wanted -= len(joints)
        if not wanted:
            break
    return digest.hexdigest()
