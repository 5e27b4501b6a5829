#include "gpu/queue.h"

#if CUDART_VERSION < 13000
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#endif

namespace geovis::gpu {

void Queue::send(cudaStream_t stream) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  for (Launch& launch : launches_) {
    const cudaLaunchConfig_t config{launch.blocks, kThreads, 0,
                                    stream,        &overlap, device.overlaps_kernels};
    void* arguments = launch.address_of(launch.arguments);
    check(cudaLaunchKernelExC(&config, launch.kernel, &arguments), "launching a kernel");
  }
  launches_.clear();
}

Graph Queue::to_graph() {
  constexpr const char* kDoing = "building a graph";
  cudaGraph_t graph;
  check(cudaGraphCreate(&graph, 0), kDoing);
  const std::shared_ptr<std::remove_pointer_t<cudaGraph_t>> owner(graph, cudaGraphDestroy);

  cudaGraphEdgeData edge{};
  if (device.overlaps_kernels) {
    edge.from_port = cudaGraphKernelNodePortProgrammatic;
    edge.type = cudaGraphDependencyTypeProgrammatic;
  }
  cudaGraphNode_t previous = nullptr, node;
  for (Launch& launch : launches_) {
    void* arguments = launch.address_of(launch.arguments);
    const cudaKernelNodeParams kernel{launch.kernel, launch.blocks, kThreads, 0,
                                      &arguments,    nullptr};
    check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel), kDoing);
    if (previous) check(cudaGraphAddDependencies(graph, &previous, &node, &edge, 1), kDoing);
    previous = node;
  }
  cudaGraphExec_t executable;
  check(cudaGraphInstantiate(&executable, graph, 0), kDoing);
  return {executable, cudaGraphExecDestroy};
}

}  // namespace geovis::gpu
