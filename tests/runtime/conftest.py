import pytest

import geovis_edge as gv
from geovis_edge.simulation.tabletop import simulate_tabletop


@pytest.fixture(scope="session")
def recognizer():
    return gv.Recognizer()


@pytest.fixture(scope="session")
def frames():
    """Three people and five objects at 30 fps: COCO-17 in a 1920x1080 picture."""
    return list(simulate_tabletop(people=3, objects=5, duration=12, rate=30, seed=1).tracks)


@pytest.fixture
def stream(recognizer):
    return recognizer.stream("coco17", (1920, 1080))
