"""The classes of COCO, which the detectors know."""

from collections.abc import Iterable

from geovis_edge.errors import InputError


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.replace("_", " ") for name in text.split())


# By COCO's category ids, of which those marked "-" are unused.
CATEGORIES = _names(
    "- person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant -"
    " stop_sign parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe -"
    " backpack umbrella - - handbag tie suitcase frisbee skis snowboard sports_ball kite"
    " baseball_bat baseball_glove skateboard surfboard tennis_racket bottle - wine_glass cup fork"
    " knife spoon bowl banana apple sandwich orange broccoli carrot hot_dog pizza donut cake chair"
    " couch potted_plant bed - dining_table - - toilet - tv laptop mouse remote keyboard"
    " cell_phone microwave oven toaster sink refrigerator - book clock vase scissors teddy_bear"
    " hair_drier toothbrush"
)
CLASSES = tuple(name for name in CATEGORIES if name != "-")

# Vehicles, animals, outdoor gear and furniture: hands pass in front of them without handling them.
SCENERY = frozenset(CLASSES[1:24]).union(
    _names("frisbee skis snowboard kite skateboard surfboard"),
    _names("tie chair couch potted_plant bed dining_table toilet sink tv clock"),
)


def check_names(names: Iterable[str]) -> None:
    """A detector with more classes than COCO calls the rest "class 80" and so on."""
    for name in names:
        if name not in CLASSES[1:] and not name.startswith("class "):
            raise InputError(
                f'unknown object "{name}". The detector knows {", ".join(CLASSES[1:])}.'
            )
