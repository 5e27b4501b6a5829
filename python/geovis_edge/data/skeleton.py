"""Named joint layouts."""

from collections.abc import Sequence
from dataclasses import dataclass

from geovis_edge.errors import InputError


def _joints(text: str) -> tuple[str, ...]:
    """Split a layout; `*knee` stands for `left_knee right_knee`."""
    names: list[str] = []
    for name in text.split():
        names += [f"left_{name[1:]}", f"right_{name[1:]}"] if name[0] == "*" else [name]
    return tuple(names)


_COCO17 = "nose *eye *ear *shoulder *elbow *wrist *hip *knee *ankle"
_OPENPOSE_TOP = (
    "nose neck right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist"
)
_OPENPOSE_LEGS = "right_hip right_knee right_ankle left_hip left_knee left_ankle"
_OPENPOSE_FACE = "right_eye left_eye right_ear left_ear"

LAYOUTS = {
    "coco17": _joints(_COCO17),
    "coco18": _joints(f"{_OPENPOSE_TOP} {_OPENPOSE_LEGS} {_OPENPOSE_FACE}"),
    "body25": _joints(
        f"{_OPENPOSE_TOP} mid_hip {_OPENPOSE_LEGS} {_OPENPOSE_FACE} left_big_toe left_small_toe"
        " left_heel right_big_toe right_small_toe right_heel"
    ),
    "halpe26": _joints(f"{_COCO17} head_top neck mid_hip *big_toe *small_toe *heel"),
    "mediapipe33": _joints(
        "nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer"
        " *ear mouth_left mouth_right *shoulder *elbow *wrist *pinky *index *thumb *hip *knee"
        " *ankle *heel *foot_index"
    ),
    "scene14": _joints(f"{_OPENPOSE_TOP} {_OPENPOSE_LEGS}"),
    "cad9": _joints(
        "head neck torso right_shoulder left_shoulder right_hip right_knee right_hand left_hand"
    ),
}


@dataclass(frozen=True)
class Skeleton:
    """The names of a pose estimator's joints, in its order."""

    joints: tuple[str, ...]

    @classmethod
    def of(cls, layout: "SkeletonLike") -> "Skeleton":
        """Take a known layout's name ("coco17", "BODY_25") or a list of joint names."""
        if isinstance(layout, Skeleton):
            return layout
        if isinstance(layout, str):
            key = "".join(filter(str.isalnum, layout.lower()))
            if key not in LAYOUTS:
                raise InputError(
                    f'unknown skeleton "{layout}". Give one of {", ".join(LAYOUTS)},'
                    " or a list of joint names."
                )
            return cls(LAYOUTS[key])
        if not isinstance(layout, Sequence) or not all(isinstance(n, str) for n in layout):
            raise InputError(f"a skeleton is a name or a list of joint names, not {layout!r}.")
        joints = tuple("_".join(name.lower().replace("-", " ").split()) for name in layout)
        if not joints or len(set(joints)) < len(joints):
            raise InputError(f"a skeleton needs distinct joint names, but got {list(layout)}.")
        return cls(joints)

    @property
    def name(self) -> str | None:
        """The layout's name, if it is a known one."""
        return next((name for name, joints in LAYOUTS.items() if joints == self.joints), None)

    def __len__(self) -> int:
        return len(self.joints)

    def mismatch(self, count: int) -> str:
        """Word the error for a person with `count` keypoints, and name the likely layout."""
        which = f'skeleton "{self.name}"' if self.name else "the skeleton"
        likely = [f' That count fits "{name}".' for name, j in LAYOUTS.items() if len(j) == count]
        return f"{count} keypoints, but {which} has {len(self)}.{''.join(likely)}"


SkeletonLike = Skeleton | str | Sequence[str]
