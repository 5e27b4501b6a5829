"""The peer on a GPU: a live step in PyTorch as one CUDA graph, with our copies."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.timing import Call
from geovis_edge.nn.gru import GatedGRU
from geovis_edge.nn.interface import Inputs
from geovis_edge.runtime.model_file import Arrays, Model
from geovis_edge.training import load_model

CONSTANT_INPUTS = ("tracks", "places", "state")
"""These stay on the device."""


class OneStepGRU(nn.Module):
    """`GatedGRU` where each track has one row: PyTorch's fused cell, with no gather and no loop."""

    def __init__(self, gru: GatedGRU) -> None:
        super().__init__()
        (self.layers,) = gru.directions

    def forward(
        self, rows: Tensor, _: Tensor, __: Tensor, state: Tensor, gates: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        first, second = self.layers.input, self.layers.hidden
        new = torch.gru_cell(rows, state, first.weight, second.weight, first.bias, second.bias)
        new = new if gates is None else torch.where(gates > 0, new, state)
        return new, new


def captured(work: Callable[[], Any]) -> "torch.cuda.CUDAGraph":
    """A graph of `work`, after the warm-up that libraries need."""
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            work()
    with torch.cuda.graph(graph, stream=side):
        work()
    return graph


@torch.no_grad()
def graph_step(model: Model, inputs: Arrays, precision: str, compiled: bool) -> tuple[Call, Any]:
    """A call that uploads, runs and downloads one step, and its first scores for people."""
    dtype = getattr(torch, precision)
    network: Any = load_model(model.source).network
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, GatedGRU):
                setattr(parent, name, OneStepGRU(child))
    network = network.to("cuda", dtype)

    sent = {name: array for name, array in inputs.items() if name not in CONSTANT_INPUTS}
    # Aligned, or the libraries would fall back to slower kernels.
    sizes = [-(-array.size // 64) * 64 for array in sent.values()]
    pinned = torch.zeros(sum(sizes), pin_memory=True)
    uploaded = torch.zeros_like(pinned, device="cuda")

    def views(block: Tensor) -> dict[str, Tensor]:
        return {
            name: part[: array.size].view(torch.as_tensor(array).dtype).view(array.shape)
            for (name, array), part in zip(sent.items(), block.split(sizes), strict=True)
        }

    # The engine writes its features straight into pinned memory, so the peer's lie there already.
    for name, view in views(pinned).items():
        view.numpy()[...] = sent[name]
    kept = {name: torch.tensor(inputs[name], device="cuda") for name in CONSTANT_INPUTS}
    state = kept["state"] = kept["state"].to(dtype)
    first_state, tensors = state.clone(), Inputs(**views(uploaded), **kept)

    def forward(*tensors: Tensor) -> Tensor:
        *scores, after = network(*(t.to(dtype) if t.is_floating_point() else t for t in tensors))
        tensors[-1].copy_(after)
        return torch.cat([tensor.flatten() for tensor in scores]).float()

    torch.compiler.reset()
    run = torch.compile(forward, fullgraph=True, dynamic=False) if compiled else forward
    downloaded = torch.empty_like(run(*tensors), device="cpu").pin_memory()

    def work() -> None:
        uploaded.copy_(pinned, non_blocking=True)
        downloaded.copy_(run(*tensors), non_blocking=True)

    graph, stream, results = captured(work), torch.cuda.current_stream(), downloaded.numpy()

    def step(_alive: Any = work) -> Any:
        graph.replay()
        stream.synchronize()
        return results.copy()

    state.copy_(first_state)
    return step, step()
