"""PyTorch's tensors as input to the runtime."""

import pytest
import torch

import geovis_edge as gv

KEYPOINTS = 100 + 200 * torch.rand(1, 1, 17, 2, generator=torch.Generator().manual_seed(0))


def push(keypoints):
    batch = gv.Recognizer().batch(1, "coco17", (640, 480))
    return batch.push(torch.zeros(1), keypoints, torch.tensor([[7]]))


def test_a_tensor_gives_what_its_array_gives():
    assert push(KEYPOINTS).confidences == push(KEYPOINTS.numpy()).confidences > 0


@pytest.mark.parametrize("wrong", [KEYPOINTS.clone().requires_grad_(), KEYPOINTS.bfloat16()])
def test_a_tensor_that_numpy_cannot_read_is_told_what_to_do(wrong):
    advice = r"detach\(\)\.cpu\(\).*\.float\(\)"
    with pytest.raises(gv.InputError, match=advice):
        push(wrong)
    with pytest.raises(gv.InputError, match=advice):
        gv.Recognizer().stream("coco17", (640, 480)).push(gv.Frame(0, wrong[0], [7]))
