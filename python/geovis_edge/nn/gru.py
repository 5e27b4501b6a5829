"""A GRU over each track's rows, which a gate can hold still."""

from typing import Any

import torch
from torch import Tensor, nn

from geovis_edge.nn.interface import gather

SHUT = 60.0
"""The weight that saturates ONNX's update gate, so that the graph needs no loop."""


class Direction(nn.Module):
    """The weights of one direction, with gates in the order r, z, n."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.input = nn.Linear(inputs, 3 * width)
        self.hidden = nn.Linear(width, 3 * width)


class GatedGRU(nn.Module):
    """h = gate * cell(x, h) + (1 - gate) * h, forwards or in both directions."""

    def __init__(self, inputs: int, width: int, bidirectional: bool = False) -> None:
        super().__init__()
        self.directions: Any = nn.ModuleList(
            Direction(inputs, width) for _ in range(1 + bidirectional)
        )
        self.width = width
        self.outputs = width * len(self.directions)

    def forward(
        self,
        rows: Tensor,
        tracks: Tensor,
        places: Tensor,
        state: Tensor,
        gates: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Each row's output and each track's last state. `gates` is (rows, 1), 0 or 1."""
        gate = (tracks >= 0).unsqueeze(-1).to(rows.dtype)
        if gates is not None:
            gate = gate * gather(gates, tracks)
        start = state.unflatten(1, (len(self.directions), self.width)).transpose(0, 1)
        run = self._as_onnx if torch.onnx.is_in_onnx_export() else self._as_loop
        outputs, last = run(rows, tracks, gate, start)
        outputs = outputs.transpose(1, 2).reshape(-1, self.outputs)
        return outputs.index_select(0, places), last.transpose(0, 1).flatten(1)

    def _as_loop(
        self, rows: Tensor, tracks: Tensor, gate: Tensor, start: Tensor
    ) -> tuple[Tensor, Tensor]:
        def in_order(steps: Tensor, direction: int) -> Tensor:
            return steps.flip(0) if direction else steps

        layers = list(enumerate(self.directions))
        states = _Recurrence.apply(  # type: ignore[no-untyped-call]
            torch.stack([gather(layer.input(rows), in_order(tracks, d)) for d, layer in layers], 1),
            torch.stack([in_order(gate, d) for d, _ in layers], 1),
            start,
            torch.stack([layer.hidden.weight for _, layer in layers]),
            torch.stack([layer.hidden.bias for _, layer in layers]).unsqueeze(1),
        )
        return torch.stack([in_order(states[:, d], d) for d, _ in layers], 1), states[-1]

    def _as_onnx(
        self, rows: Tensor, tracks: Tensor, gate: Tensor, start: Tensor
    ) -> tuple[Tensor, Tensor]:
        def stacked(name: str) -> Tensor:
            r, z, n = torch.stack([d.get_parameter(name) for d in self.directions]).chunk(3, 1)
            return torch.cat([z, r, n], 1)

        count, width = len(self.directions), self.width
        shut = torch.cat([torch.full((count, width, 1), SHUT), torch.zeros(count, 2 * width, 1)], 1)
        outputs, last = torch.onnx.ops.symbolic_multi_out(
            "GRU",
            [
                torch.cat([gather(rows, tracks), 1 - gate], -1),
                torch.cat([stacked("input.weight"), shut], -1),
                stacked("hidden.weight"),
                torch.cat([stacked("input.bias"), stacked("hidden.bias")], 1),
                None,
                start,
            ],
            {
                "hidden_size": width,
                "linear_before_reset": 1,
                "direction": "forward" if count == 1 else "bidirectional",
            },
            dtypes=[rows.dtype] * 2,
            shapes=[(tracks.shape[0], count, tracks.shape[1], width), start.shape],
        )
        return outputs, last


class _Recurrence(torch.autograd.Function):
    """The loop over time, on (steps, directions, tracks, width).

    Autograd would spend most of a training step on this loop's bookkeeping. By hand, all but three
    operations of the backward pass move out of it.
    """

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, gate: Tensor, start: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        width = start.shape[-1]
        states = start.new_empty(len(inputs) + 1, *start.shape)
        states[0] = start
        hidden = torch.empty_like(inputs)
        rz_input, n_input = inputs.split(2 * width, -1)
        rz_hidden, n_hidden = hidden.split(2 * width, -1)
        rz, n = rz_input.clone(), n_input.clone()
        r, z = rz.chunk(2, -1)
        transposed = weight.transpose(1, 2).contiguous()
        steps = (hidden, rz_hidden, n_hidden, rz, r, z, n, gate, states[:-1], states[1:])
        for sums, rz_sum, n_sum, rz_t, r_t, z_t, n_t, gate_t, old, new in zip(*steps, strict=True):
            torch.baddbmm(bias, old, transposed, out=sums)
            rz_t.add_(rz_sum).sigmoid_()
            n_t.addcmul_(r_t, n_sum).tanh_()
            torch.lerp(old, n_t.lerp(old, z_t), gate_t, out=new)
        ctx.save_for_backward(states[:-1], r, z, n, n_hidden, gate, weight)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        old, r, z, n, n_hidden, gate, weight = ctx.saved_tensors
        taken, change = 1 - z, n - old
        gated = gate * taken
        by_n = gated * (1 - n * n)
        by_n_hidden = by_n * r
        # How a step's new state depends on its hidden sums, and directly on the old state.
        slopes = torch.stack(
            [by_n_hidden * n_hidden * (1 - r), -gated * change * z, by_n_hidden], -2
        )
        kept = 1 - gated

        totals = torch.cat([torch.zeros_like(grad[:1]), grad])
        steps = (
            slopes,
            slopes.flatten(-2),
            kept,
            totals[1:],
            totals[1:].unsqueeze(-2),
            totals[:-1],
        )
        for slope, flat, kept_t, total, spread, earlier in reversed(list(zip(*steps, strict=True))):
            slope.mul_(spread)
            earlier.addcmul_(total, kept_t).baddbmm_(flat, weight)
        hidden_grad = slopes.flatten(-2)
        weight_grad = torch.einsum("tdeo,tdei->doi", hidden_grad, old)
        bias_grad = hidden_grad.sum((0, 2)).unsqueeze(1)
        slopes[..., 2, :] = totals[1:] * by_n
        gate_grad = (totals[1:] * taken * change).sum(-1, keepdim=True)
        return slopes.flatten(-2), gate_grad, totals[0], weight_grad, bias_grad
