import pytest
import torch

from geovis_edge.nn.gru import GatedGRU

STEPS, TRACKS, INPUTS, WIDTH = 6, 3, 4, 5
GRID = torch.arange(STEPS * TRACKS).view(STEPS, TRACKS)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_open_gates_give_pytorchs_gru(bidirectional):
    torch.manual_seed(0)
    ours, theirs = (
        GatedGRU(INPUTS, WIDTH, bidirectional),
        torch.nn.GRU(INPUTS, WIDTH, bidirectional=bidirectional),
    )
    for direction, weights in zip(ours.directions, theirs.all_weights, strict=True):
        (
            direction.input.weight,
            direction.hidden.weight,
            direction.input.bias,
            direction.hidden.bias,
        ) = weights
    rows = torch.randn(STEPS * TRACKS, INPUTS)
    outputs, _ = ours(rows, GRID, GRID.flatten(), torch.zeros(TRACKS, ours.outputs))
    torch.testing.assert_close(outputs, theirs(rows.view(STEPS, TRACKS, -1))[0].flatten(0, 1))


def test_a_shut_gate_holds_the_state():
    gru, state = GatedGRU(INPUTS, WIDTH), torch.randn(TRACKS, WIDTH)
    rows = torch.randn(STEPS * TRACKS, INPUTS)
    outputs, last = gru(rows, GRID, GRID.flatten(), state, torch.zeros(len(rows), 1))
    assert torch.equal(last, state)
    assert torch.equal(outputs, state.repeat(STEPS, 1))


@pytest.mark.parametrize("bidirectional", [False, True])
def test_the_handwritten_gradients_match_finite_differences(bidirectional):
    torch.manual_seed(0)
    gru = GatedGRU(INPUTS, WIDTH, bidirectional).double()
    grid, places = torch.tensor([[0, 1], [2, 3], [4, -1]]), torch.arange(5)
    names, weights = zip(*gru.named_parameters(), strict=True)

    def run(rows, state, gates, *values):
        return torch.func.functional_call(
            gru, dict(zip(names, values, strict=True)), (rows, grid, places, state, gates)
        )

    inputs = [
        torch.rand(shape, dtype=torch.double, requires_grad=True)
        for shape in [(5, INPUTS), (2, gru.outputs), (5, 1)]
    ]
    assert torch.autograd.gradcheck(run, (*inputs, *weights), fast_mode=True)
