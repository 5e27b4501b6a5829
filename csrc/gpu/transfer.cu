#include "gpu/quads.cuh"
#include "gpu/transfer.h"

namespace geovis::gpu {
namespace {

constexpr int kBlockValues = 4 * kThreads;

// One read for the block, as each may cross the bus.
template <class T>
__device__ __forceinline__ T read_once(const T* from) {
  __shared__ T value;
  if (threadIdx.x == 0) value = *from;
  __syncthreads();
  return value;
}

__device__ __forceinline__ void copy_state(const float* from, float* to, int width) {
  for (int i = 4 * threadIdx.x; to && i < width; i += kBlockValues) {
    store_quad(to, i, width, load_quad(from, i, from ? width : 0));
  }
}

__host__ __device__ int64_t blocks_of(const Upload& up, int tensor) {
  return (up.starts[tensor + 1] - up.starts[tensor] + kBlockValues - 1) / kBlockValues;
}

// In both kernels the first blocks take a track each, and the rest share the copy.
__global__ void __launch_bounds__(kThreads) upload_kernel(const Upload __grid_constant__ up) {
  take_turn();
  int64_t block = int64_t{blockIdx.x} - up.state.rows;
  if (block < 0) {
    return copy_state(read_once(up.routes + blockIdx.x).from, up.state.row(blockIdx.x),
                      up.state.columns);
  }
  int tensor = 0;
  while (block >= blocks_of(up, tensor)) block -= blocks_of(up, tensor++);
  const auto [values, count] = read_once(up.sources + tensor);
  const int64_t first = block * kBlockValues + 4 * threadIdx.x;
  if (up.starts[tensor] + first >= up.starts[tensor + 1]) return;
  const int left = first >= count ? 0 : first + 4 > count ? count - first : 4;
  *reinterpret_cast<float4*>(up.to + up.starts[tensor] + first) =
      left == 4 ? load_aligned_quad(values + first, 0, left) : load_quad(values + first, 0, left);
}

__global__ void __launch_bounds__(kThreads) download_kernel(const Download __grid_constant__ down) {
  take_turn();
  const int64_t block = int64_t{blockIdx.x} - down.state.rows;
  if (block < 0) {
    return copy_state(down.state.row(blockIdx.x), down.routes[blockIdx.x].to, down.state.columns);
  }
  const int64_t first = block * kBlockValues + 4 * threadIdx.x;
  if (first >= down.count) return;
  *reinterpret_cast<float4*>(down.to + first) = *reinterpret_cast<const float4*>(down.from + first);
}

}  // namespace

void enqueue(Queue& queue, const Upload& upload) {
  int64_t blocks = upload.state.rows;
  for (int tensor = 0; tensor < kSources; ++tensor) blocks += blocks_of(upload, tensor);
  queue.add(upload_kernel, blocks, upload);
}

void enqueue(Queue& queue, const Download& download) {
  queue.add(download_kernel, download.state.rows + divide_up(download.count, kBlockValues),
            download);
}

const void* any_kernel() { return reinterpret_cast<const void*>(upload_kernel); }

}  // namespace geovis::gpu
