"""Microseconds of the two named kernels, beside their PyTorch forms under torch.compile.

python -m benchmarks.gpu.kernels [--size edge] [--streams 1] [--json]
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import msgspec
import numpy as np
import torch
import typer
from rich.console import Console
from torch import Tensor

from benchmarks.gpu.pytorch_graph import captured
from benchmarks.timing import Call, interleaved
from geovis_edge import kernels
from geovis_edge.cli.tables import print_json, print_table
from geovis_edge.nn.channel_fusion import ChannelFusion
from geovis_edge.nn.entity_attention import EntityAttention
from geovis_edge.nn.local_function import LocalFunction
from geovis_edge.training import PRESETS

SIZES = {"edge": PRESETS["geovis"], "paper": PRESETS["geovis-paper"]}
ENTITIES = 8
"""In a stream."""
REPEATS = 100
"""In one graph or one run of calls, so that waiting for the GPU counts for little."""


class Case(msgspec.Struct):
    kernel: str
    size: str
    streams: int
    gpu_us: tuple[float, float]
    """Ours and the peer's, replayed from a CUDA graph."""
    call_us: tuple[float, float]
    """Called from Python."""


def made(
    name: str, size: str, streams: int
) -> tuple[Callable[..., Any], LocalFunction, list[Tensor]]:
    """Our kernel, its definition, and random inputs in which a quarter of the slots are empty."""
    settings: Any = SIZES[size]
    widths, near = settings.network, settings.near_people
    rows, slots = streams * ENTITIES, near + settings.near_objects
    torch.manual_seed(0)
    links = torch.arange(rows)[:, None] // ENTITIES * ENTITIES + torch.randint(
        ENTITIES, (rows, slots)
    )
    links = links.where(torch.rand(rows, slots) > 0.25, -1).int()
    if name == "channel_fusion":
        return kernels.channel_fusion, ChannelFusion(), [*torch.rand(2, rows, widths.c2), links]
    return (
        partial(kernels.entity_attention, near_people=near),
        EntityAttention(widths.gru, widths.pair, near),
        [torch.randn(rows, widths.gru), torch.rand(rows, slots, widths.pair), links],
    )


@torch.no_grad()
def measure(name: str, size: str, streams: int, seconds: float) -> Case:
    """Time one kernel at one size, in float32."""
    kernel, block, rows = made(name, size, streams)
    inputs = [tensor.detach().cuda() for tensor in (*rows, *block.parameters())]
    torch.compiler.reset()
    peer = partial(torch.compile(block.body, fullgraph=True, dynamic=False), *inputs)
    out = torch.empty_like(peer())

    def ours() -> Any:
        return kernel(*inputs, out=out, stream=torch.cuda.current_stream().cuda_stream)

    torch.testing.assert_close(ours(), peer(), atol=1e-4, rtol=1e-4)

    def many(call: Call) -> None:
        for _ in range(REPEATS):
            call()

    def to_the_end(call: Call) -> None:
        call()
        torch.cuda.synchronize()

    runs = [partial(many, ours), partial(many, peer)]
    work: list[Call] = [*(captured(run).replay for run in runs), *runs]
    times = interleaved({str(n): partial(to_the_end, w) for n, w in enumerate(work)}, seconds)
    us = [float(np.mean(ms)) * 1e3 / REPEATS for ms in times.values()]
    return Case(name, size, streams, (us[0], us[1]), (us[2], us[3]))


def main(
    kernel: list[str] | None = None,
    size: list[str] | None = None,
    streams: list[int] | None = None,
    seconds: float = 0.2,
    json: bool = False,
) -> None:
    names = kernel or ["entity_attention", "channel_fusion"]
    cases = [measure(*c, seconds) for c in product(names, size or SIZES, streams or [1, 32, 512])]
    if json:
        print_json(cases)
        return

    def cells(ours: float, peer: float) -> tuple[str, ...]:
        return f"{ours:.2f}", f"{peer:.2f}", f"{peer / ours:.1f}x"

    rows = [
        (c.kernel, c.size, str(c.streams), *cells(*c.gpu_us), *cells(*c.call_us)) for c in cases
    ]
    heads = ("kernel", "size", "streams", "GPU us", "peer", "speed", "call us", "peer", "speed")
    print_table(Console(), heads, rows, "<<>>>>>>>")


if __name__ == "__main__":
    typer.run(main)
