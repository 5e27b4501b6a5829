"""The two kernels that Python can call, against their PyTorch definitions in float64."""

from functools import partial

import pytest
import torch
from tests.cuda.tensors import CudaArray, Dlpack, Exchanged, placed

import geovis_edge as gv
from geovis_edge import _engine, kernels
from geovis_edge.nn.channel_fusion import ChannelFusion
from geovis_edge.nn.entity_attention import EntityAttention

TOLERANCES = {torch.float32: 1e-5, torch.float16: 2e-3}
MOST = _engine.MOST_NEIGHBOURS


def attention(rows, width, near_people, slots, links):
    pair_width = (width + 1) // 2
    block = EntityAttention(width, pair_width, near_people)
    inputs = [torch.randn(rows, width), torch.randn(rows, slots, pair_width), links]
    weights = [torch.randn(width) / width**0.5, torch.randn(1), torch.randn(pair_width) / 4]
    return partial(kernels.entity_attention, near_people=near_people), block, inputs + weights


def fusion(rows, width, near_people, slots, links):
    hidden = 8 if width % 2 == 0 else width
    inputs = [torch.randn(rows, width) + torch.randn(rows, 1) for _ in range(2)]
    weights = [torch.randn(shape) / 2 for shape in [(hidden, 4), hidden, (2, hidden), 2]]
    return kernels.channel_fusion, ChannelFusion(), [*inputs, links, *weights]


def made(make, rows=9, width=48, near=(2, 4), empty=0.3):
    torch.manual_seed(rows + width)
    links = torch.randint(0, max(rows, 1), (rows, sum(near)), dtype=torch.int32)
    return make(rows, width, near[0], sum(near), links.where(torch.rand(links.shape) >= empty, -1))


def cast(tensors, dtype):
    return [t.to(dtype) if t.is_floating_point() else t for t in tensors]


def run(module, kernel, block, inputs, protocol=Dlpack):
    shape = len(inputs[0]), block.output_width(*inputs)
    out = protocol(placed(module, torch.full(shape, torch.nan, dtype=inputs[0].dtype)))
    return kernel(*(protocol(placed(module, t)) for t in inputs), out=out).tensor.cpu()


def assert_matches(module, kernel, block, inputs, dtype=torch.float32, protocol=Dlpack):
    inputs = cast(inputs, dtype)
    got = run(module, kernel, block, inputs, protocol).double()
    wanted = block.body(*cast(inputs, torch.float64))
    torch.testing.assert_close(got, wanted, atol=TOLERANCES[dtype], rtol=TOLERANCES[dtype])


@pytest.mark.parametrize("make", [attention, fusion])
class TestEachKernel:
    @pytest.mark.parametrize("rows", [0, 1, 31, 32, 33, 2 * _engine.MOST_IN_FRAME])
    def test_any_number_of_entities(self, module, make, rows):
        assert_matches(module, *made(make, rows))

    @pytest.mark.parametrize("near", [(0, 1), (1, 0), (31, 1), (1, MOST), (MOST, MOST)])
    def test_any_number_of_neighbours(self, module, make, near):
        assert_matches(module, *made(make, 33, near=near))

    @pytest.mark.parametrize("dtype", TOLERANCES)
    @pytest.mark.parametrize("width", [1, 31, 32, 33, 64, 65, 513, 520, 1024])
    def test_any_width(self, module, make, width, dtype):
        assert_matches(module, *made(make, width=width), dtype)

    @pytest.mark.parametrize("empty", [0, 1])
    def test_all_slots_filled_and_all_masked(self, module, make, empty):
        assert_matches(module, *made(make, empty=empty))

    def test_the_cuda_array_interface(self, module, make):
        assert_matches(module, *made(make), protocol=CudaArray)

    def test_a_link_past_the_last_row_is_an_empty_slot(self, module, make):
        kernel, block, inputs = made(make)
        wanted = run(module, kernel, block, inputs)
        inputs[2] = inputs[2].where(inputs[2] >= 0, 1 << 30)
        assert run(module, kernel, block, inputs).equal(wanted)

    @pytest.mark.parametrize(
        ("index", "change", "message"),
        [
            (0, lambda t: t.double(), "must be float32 or float16"),
            (1, lambda t: t.half(), "must be float32, but is float16"),
            (2, lambda t: t.long(), "links must be int32"),
            (2, lambda t: t[1:], r"links must have the shape \(9, 6\), but has \(8, 6\)"),
            (3, lambda t: t[None], "must have the shape"),
            (0, lambda t: t.T.contiguous().T, "must be contiguous"),
        ],
    )
    @pytest.mark.parametrize("protocol", [Dlpack, CudaArray, Exchanged])
    def test_a_wrong_tensor_is_named(self, cuda, make, protocol, index, change, message):
        kernel, block, inputs = made(make)
        inputs[index] = change(inputs[index])
        with pytest.raises(gv.InputError, match=message):
            run(cuda, kernel, block, inputs, protocol)

    def test_limits(self, cuda, make):
        with pytest.raises(gv.InputError, match=f"up to {MOST} slots of each kind"):
            run(cuda, *made(make, near=(MOST, MOST + 1)))
        kernel, _, inputs = made(make)
        with pytest.raises(gv.InputError, match="tensor on a GPU, and this Tensor is not"):
            kernel(*inputs, out=inputs[0])
        with pytest.raises(gv.InputError, match="columns, but has 48"):
            kernel(*map(Dlpack, inputs), out=Dlpack(inputs[0].clone()))

    def test_out_may_lie_beside_an_input_but_not_on_it(self, module, make):
        kernel, block, inputs = made(make)
        wanted, size = block.body(*inputs), inputs[0].numel()
        memory = placed(module, torch.cat([inputs[0].flatten(), torch.zeros(wanted.numel())]))
        tensors = [memory[:size].view_as(inputs[0]), *(placed(module, t) for t in inputs[1:])]
        out = kernel(*map(Dlpack, tensors), out=Dlpack(memory[size:].view_as(wanted)))
        torch.testing.assert_close(out.tensor.cpu(), wanted, atol=1e-5, rtol=1e-5)
        with pytest.raises(gv.InputError, match=r"overlaps (entities|geometry)"):
            kernel(*map(Dlpack, tensors), out=Dlpack(memory[size - 1 : -1].view_as(wanted)))

    def test_tensors_on_two_gpus_are_refused(self, cuda, make, monkeypatch):
        monkeypatch.setenv("GEOVIS_SHIM_FAULT", "scattered")
        with pytest.raises(gv.InputError, match="must be on one GPU"):
            run(cuda, *made(make))

    @pytest.mark.parametrize(("stream", "waits"), [(Exchanged.STREAM, False), (0, True)])
    def test_pytorchs_exchange_table_gives_tensors_and_their_stream(
        self, checked_shim, make, monkeypatch, stream, waits
    ):
        waited_for = set()
        monkeypatch.setattr(checked_shim, "wait_for", waited_for.add)
        kernel, block, inputs = made(make)
        kernel = partial(kernel, stream=stream)
        assert_matches(checked_shim, kernel, block, inputs, protocol=Exchanged)
        assert waited_for == ({Exchanged.STREAM} if waits else set())

    @pytest.mark.gpu
    def test_it_waits_for_work_on_its_own_stream_and_on_the_tensors(self, gpu, make):
        kernel, block, inputs = made(make, 33)
        wanted = block.body(*inputs)
        inputs, out = [t.cuda() for t in inputs], torch.empty_like(wanted).cuda()
        producer, consumer = torch.cuda.Stream(), torch.cuda.Stream()
        for stream in (producer, consumer):
            late = torch.zeros_like(inputs[0])
            torch.cuda.synchronize()
            with torch.cuda.stream(producer):
                torch.cuda._sleep(10_000_000)
                late.copy_(inputs[0])
                kernel(late, *inputs[1:], out=out, stream=stream.cuda_stream)
            stream.synchronize()
            torch.testing.assert_close(out.cpu(), wanted, atol=1e-5, rtol=1e-5)
