"""Follows people by their pose from one detection to the next."""

from collections.abc import Sequence

import numpy as np

from geovis_edge.tracking.boxes import Boxes, extents, grown, intersections, overlaps, union
from geovis_edge.tracking.tracker import Mask
from geovis_edge.video import bodies
from geovis_edge.video.bodies import Lead, place_of
from geovis_edge.video.detectors import Detections
from geovis_edge.video.figures import Figure
from geovis_edge.video.identities import Body, Person, Vector, match
from geovis_edge.video.motion import Thumbnail
from geovis_edge.video.pictures import Picture
from geovis_edge.video.poses import CROWD, Pose, PoseNetwork

CREDIBLE_SCORE = 0.6  # the detector's, for an id without a clear pose
STILL_SHARE, GONE_SHARE = 0.002, 0.1
COVERED_SHARE = 0.2
REST_SECONDS = 0.18  # between the poses of someone who stands in a crowd
RETRY_SECONDS = 0.3
DOUBT_SECONDS = 1.5
KEEP_SECONDS, SHORT_KEEP_SECONDS = 10.0, 3.0  # short at an edge, or without an id
TRAIL_SECONDS = 3.0


class People:
    """One camera's people."""

    def __init__(self, network: PoseNetwork | None, skip_still: bool) -> None:
        """Without a network, the detections bring the poses."""
        self._network, self._skip_still = network, skip_still
        self.known: list[Person] = []
        self.in_view: list[Person] = []
        self.count = 0
        """Ids given so far."""
        self.unsettled = False
        """Whether the detector should look again soon."""
        self._thumbnail: Thumbnail | None = None

    def reaches(self, time: float) -> Boxes:
        """All that moves when those in view do."""
        return grown(np.reshape([p.expected_box(time) for p in self.in_view], (-1, 4)), 0.1)

    def missing(self) -> list[Person]:
        """Those who are lost in plain sight, or whom only a weak pose still holds."""
        return [
            p
            for p in self.known
            if p.id and not p.covered and (p.doubted is not None or p not in self.in_view)
        ]

    def update(
        self,
        time: float,
        picture: Picture,
        thumbnail: Thumbnail,
        found: Detections | None,
        complete: bool,
    ) -> None:
        """`complete` says that the detector saw the whole picture, so that a miss counts."""
        if not self.known and found is None:
            return
        self.known = [p for p in self.known if p in self.in_view or _is_kept(p, time, picture)]
        followed = [p for p in self.known if self._is_followed(p, time)]
        still = [p for p in followed if self._is_still(p, time, thumbnail)]
        seen = self._bodies(time, picture, thumbnail, followed, still, found)
        matches = match(time, seen, [p for p in self.known if p not in still])
        crowd = np.reshape([body.box for body in seen + [p.body for p in still]], (-1, 4))
        touching = _covered(crowd, crowd).sum(1) > 1
        for person in still:
            person.stay(time)
        for row, body in enumerate(seen):
            if (known := matches.get(body)) is not None:
                known.see(time, body, thumbnail, alone=not touching[row])
                if known.figure and known.figure.has_moved(*_sight(seen, row, crowd, thumbnail)):
                    known.figure = None
            elif body.score >= bodies.NEW_SCORE:
                figure = Figure(*_sight(seen, row, crowd, thumbnail))
                self.known.append(
                    Person(
                        body,
                        time,
                        thumbnail,
                        body.colours,
                        body.size,
                        figure,
                        (thumbnail, body.box),
                    )
                )

        for person in followed:
            if person.time < time and person in self.in_view and _is_unchanged(person, thumbnail):
                person.stay(time)
        self.in_view = [person for person in self.known if person.time == time]
        self.unsettled = bool(touching.any()) or (self.unsettled and not complete)
        for person in self.known:
            if person.time == time:
                self._judge(person, picture, thumbnail, complete)
            else:
                self.unsettled |= person in followed
                person.covered = bool(_covered(person.expected_box(time)[None], crowd).any())
        self._thumbnail = thumbnail

    def _is_followed(self, person: Person, time: float) -> bool:
        if person.doubted is not None and time - person.doubted > DOUBT_SECONDS:
            return False
        return person in self.in_view or time - person.time <= RETRY_SECONDS

    def _is_still(self, person: Person, time: float, now: Thumbnail) -> bool:
        if (
            not self._skip_still
            or person not in self.in_view
            or (person.id and not person.body.pose)
        ):
            return False
        if len(self.in_view) >= CROWD and person.at_rest and time - person.posed < REST_SECONDS:
            return True
        return now.changed_share(person.thumbnail, grown(person.body.box, 0.05)) <= STILL_SHARE

    def _bodies(
        self,
        time: float,
        picture: Picture,
        thumbnail: Thumbnail,
        followed: list[Person],
        still: list[Person],
        found: Detections | None,
    ) -> list[Body]:
        leads, poses = [], []
        owners = {} if found is None else bodies.owners_of(found, followed, time)
        for row, score in enumerate([] if found is None else found.scores.tolist()):
            assert found
            if (owner := owners.get(row)) and owner in still:
                if score >= bodies.NEW_SCORE:
                    owner.vouch(thumbnail)
            elif owner or score >= bodies.NEW_SCORE:
                leads.append(Lead(place_of(found.boxes[row], owner), bodies.BOXED_SCORE, score))
                poses.append(None if found.keypoints is None else Pose(found.keypoints[row]))
        resting = [person.body for person in still]
        if self._network:
            leads += [
                Lead(place_of(p.expected_box(time), p), bodies.FOLLOWED_SCORE, origin=p)
                for p in followed
                if p not in still and p not in owners.values()
            ]
            places = [lead.place for lead in leads]
            crowd = np.reshape(
                [place.box for place in places] + [body.box for body in resting], (-1, 4)
            )
            leads += self._trails(time, thumbnail)
            places = [lead.place for lead in leads]
            poses = self._network(picture, places, crowd) if places else []
        return bodies.bodies_at(picture, leads, poses, resting)

    def _trails(self, time: float, now: Thumbnail) -> list[Lead]:
        """Someone who falls outruns their crop, but leaves a trail of motion. Near others, it
        could be theirs."""
        seen = [p for p in self.known if p.id and time - p.time <= TRAIL_SECONDS]
        lost = [p for p in self.missing() if p in seen]
        if not lost or not self._thumbnail:
            return []
        others = [grown(p.expected_box(time), 0.1) for p in self.in_view if p not in lost]
        patches = now.patches(now.outside(now.changes(self._thumbnail.planes), others))
        sizes = np.hypot(*extents(patches).T)
        for person in lost:
            near = intersections(person.whereabouts(time)[None], patches)[0]
            near[(sizes < 0.5 * person.size) | (sizes > 2.5 * person.size)] = 0
            if near.any():
                person.stirred = patches[near.argmax()]
                person.trail = union(person.trail, person.stirred)
        return [
            Lead(place_of(box, None), bodies.STRAY_SCORE, origin=person)
            for person in lost
            if (box := person.floor() if person.turn % 2 else person.stirred) is not None
            and now.changed_share(person.vouched[0], box) >= GONE_SHARE
            and not any(overlaps(box[None], p.body.box[None]) for p in seen if p is not person)
        ]

    def _judge(self, person: Person, picture: Picture, now: Thumbnail, complete: bool) -> None:
        # A weak pose that has come to rest would never be looked at again.
        tested = complete or person.posed < person.time
        if tested and person.doubted is None and not _is_unchanged(person, now):
            person.doubted = person.time
        if person.id is None:
            person.credible = person.credible or _is_credible(person.body, picture)
            if person.credible and not person.figure:
                self.count += 1
                person.id = self.count
        self.unsettled |= person.doubted is not None or not (person.id or person.figure)


def _covered(boxes: Boxes, by: Boxes) -> Mask:
    return np.asarray(intersections(boxes, by) > COVERED_SHARE * extents(boxes).prod(1)[:, None])


def _sight(
    seen: Sequence[Body], row: int, crowd: Boxes, now: Thumbnail
) -> tuple[Vector, Boxes, Thumbnail, Boxes]:
    return seen[row].center, seen[row].box, now, grown(np.delete(crowd, row, axis=0), 0.05)


def _is_unchanged(person: Person, now: Thumbnail) -> bool:
    """Nobody leaves without changing their place, however little the networks make of them."""
    return person.vouched[0] is now or now.changed_share(*person.vouched) < GONE_SHARE


def _is_kept(person: Person, time: float, picture: Picture) -> bool:
    """Those who walked out are forgotten at once, or the next to walk in would take their id."""
    left, top, right, bottom = _clearances(person.body, picture)
    x, _ = person.body.center + person.shift(time)
    if min(left, right) <= 0 and not 0 < x < picture.size[0]:
        return time - person.time <= RETRY_SECONDS
    inside = person.id and min(left, top, right, bottom) > 0
    return time - person.time <= (KEEP_SECONDS if inside else SHORT_KEEP_SECONDS)


def _is_credible(body: Body, picture: Picture) -> bool:
    """Enough for an id. A box that the top or a side of the picture cuts may hold a lone arm."""
    if not body.score or not body.pose:
        return False
    has_head = min(_clearances(body, picture)[:3]) > 0
    return body.pose.clear or (has_head and body.score >= CREDIBLE_SCORE)


def _clearances(body: Body, picture: Picture) -> list[float]:
    """From the left, top, right and bottom of the picture, less a margin."""
    left, top, right, bottom = body.box.tolist()
    gaps = left, top, picture.size[0] - right, picture.size[1] - bottom
    return [gap - 0.03 * body.size for gap in gaps]
