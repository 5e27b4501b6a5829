# The sources of the module _cuda, for the real build and for the tests' shim.
file(GLOB cuda_kernels CONFIGURE_DEPENDS ${csrc}/*/*.cu)
file(GLOB cuda_host_sources CONFIGURE_DEPENDS ${csrc}/gpu/*.cc ${csrc}/bindings/cuda/*.cc)
list(APPEND cuda_host_sources ${csrc}/bindings/model.cc ${csrc}/models/weights.cc
     ${csrc}/ops/scratch.cc)
