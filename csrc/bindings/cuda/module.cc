// The module geovis_edge._cuda. It calls nothing of CUDA until it is used.
#include <cuda_fp16.h>

#include "bindings/cuda/dlpack.h"
#include "bindings/cuda/external_network.h"
#include "bindings/cuda/stopwatch.h"
#include "bindings/model.h"
#include "bindings/python_errors.h"
#include "gpu/calls.h"

namespace geovis::bindings {
namespace {

// Converts to whichever pointer its place in a call takes.
struct Address {
  uintptr_t value;

  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(value);
  }
};

// The GPU that holds the last tensor, which is `out`.
template <size_t kCount>
int device_of(const std::array<uintptr_t, kCount>& addresses) {
  std::array<cudaPointerAttributes, kCount> memory;
  for (size_t t = 0; t < kCount; ++t) {
    const void* address = Address{addresses[t] ? addresses[t] : addresses.back()};  // 0 is empty
    gpu::check(cudaPointerGetAttributes(&memory[t], address), "looking for a tensor's GPU");
  }
  const cudaPointerAttributes& out = memory.back();
  if (out.type == cudaMemoryTypeUnregistered) fail<InputError>("out is not in a GPU's memory.");
  for (const cudaPointerAttributes& input : memory) {
    if (input.type == cudaMemoryTypeDevice && input.device != out.device) {
      fail<InputError>("the tensors must be on one GPU, but out is on GPU ", out.device,
                       " and an input on GPU ", input.device, ".");
    }
  }
  return out.device;
}

// Launches make(T{}), for T float or __half.
template <class Addresses, class Make>
void launch(bool half, int rows, int slots, int near_people, const Addresses& addresses,
            Address stream, Make make) {
  if (near_people < 0 || near_people > slots ||
      std::max(near_people, slots - near_people) > kMostNeighbours) {
    fail<InputError>("links may have up to ", kMostNeighbours, " slots of each kind, but has ",
                     slots, " with near_people=", near_people, ".");
  }
  if (rows <= 0) return;
  const gpu::OnDevice on(device_of(addresses));
  gpu::Queue queue;
  half ? gpu::enqueue(queue, make(__half{})) : gpu::enqueue(queue, make(float{}));
  queue.send(stream);
}

void entity_attention(const std::array<uintptr_t, 7>& addresses, int rows, int width,
                      int pair_width, int near_people, int slots, bool half, uintptr_t stream) {
  const auto at = [&](int index) { return Address{addresses[index]}; };
  launch(half, rows, slots, near_people, addresses, {stream}, [&](auto value) {
    return gpu::EntityAttentionCall<decltype(value)>{
        at(0),      at(1), {at(2), near_people, slots}, at(3), at(4), at(5), at(6), rows, width,
        pair_width, width, 2 * (width + pair_width)};
  });
}

void channel_fusion(const std::array<uintptr_t, 8>& addresses, int rows, int width, int slots,
                    int hidden, bool half, uintptr_t stream) {
  const auto at = [&](int index) { return Address{addresses[index]}; };
  launch(half, rows, slots, slots / 2, addresses, {stream}, [&](auto value) {
    return gpu::ChannelFusionCall<decltype(value)>{
        at(0), at(1), {at(2), 0, slots}, at(3), at(4), at(5), at(6), at(7), rows, width, hidden};
  });
}

}  // namespace

PYBIND11_MODULE(_cuda, m) {
  py::module_::import("geovis_edge._engine");  // for the class Network
  translate_errors();

  m.def("device", [] {
    const gpu::DeviceFacts& device = gpu::current_device();
    return std::tuple(device.name, device.major, device.minor);
  });
  m.def("network", [](const std::string& family, bool half, const WeightArrays& weights,
                      py::handle features, py::handle decoding) {
    return gpu::native_network(family, half, read_weights(weights), read_features(features),
                               read_decoding(decoding));
  });
  m.def("external_network",
        [](py::function run, py::handle features, int state_width, int call_rows,
           std::vector<ExternalNetwork::Limit> limits,
           std::shared_ptr<Network> beyond) -> std::shared_ptr<Network> {
          return std::make_shared<ExternalNetwork>(std::move(run), read_features(features),
                                                   state_width, call_rows, std::move(limits),
                                                   std::move(beyond));
        });

  py::class_<Stopwatch, Network, std::shared_ptr<Stopwatch>>(m, "Stopwatch", py::module_local())
      .def(py::init<std::shared_ptr<Network>>())
      .def("lap", &Stopwatch::lap);

  m.def("entity_attention", &entity_attention);
  m.def("channel_fusion", &channel_fusion);
  m.def("read_dlpack", &read_dlpack);
  m.def("read_exchanged", &read_exchanged);
  m.def("wait_for", [](uintptr_t stream) {
    const py::gil_scoped_release unlocked;
    gpu::check(cudaStreamSynchronize(Address{stream}), "waiting for a tensor's stream");
  });
}

}  // namespace geovis::bindings
