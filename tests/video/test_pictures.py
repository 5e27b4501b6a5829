import av
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from geovis_edge.errors import InputError
from geovis_edge.video.pictures import Picture, in_picture, window
from geovis_edge.video.planes import as_picture

SIZE = (94, 62)
SMOOTH = np.asarray(
    Image.fromarray(np.random.default_rng(0).integers(30, 225, (2, 3, 3), np.uint8)).resize(SIZE)
)


@pytest.mark.parametrize("colorspace", ["ITU601", "ITU709"])
@pytest.mark.parametrize(
    "layout", ["yuv420p", "yuvj422p", "yuv444p", "nv12", "yuv420p10le", "bgra"]
)
def test_each_layout_gives_the_colours_that_it_was_made_from(layout, colorspace):
    frame = av.VideoFrame.from_ndarray(SMOOTH, "rgb24").reformat(
        format=layout, dst_colorspace=colorspace
    )
    assert abs(np.asarray(as_picture(frame, SIZE).image(), int) - SMOOTH).mean() < 2.5


@pytest.mark.parametrize("angle", [0, np.pi / 2, np.pi, 0.4])
@pytest.mark.parametrize("height", [10, 33, 75, 130])
def test_a_crop_equals_scipy_s_and_is_filled_outside(angle, height):
    affine = window(np.array([60.3, 25.1]), height, (31, 33), angle)
    x, y = in_picture(np.mgrid[:31, :33].T + 0.5, affine).transpose(2, 0, 1)
    bands = SMOOTH.transpose(2, 0, 1).astype(float)
    expected = np.dstack(
        [ndimage.map_coordinates(b, [y - 0.5, x - 0.5], order=1, mode="nearest") for b in bands]
    )
    expected[(x < 0) | (y < 0) | (x >= SIZE[0]) | (y >= SIZE[1])] = 7
    assert abs(Picture.of(SMOOTH).cut(affine, (31, 33), fill=7) - expected).max() < 5


def test_a_crop_from_nowhere_is_refused():
    with pytest.raises(InputError, match="must be finite"):
        Picture.of(SMOOTH).cut(np.full((2, 3), np.nan), (4, 4))
