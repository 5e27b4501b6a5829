# The module _cuda from its real sources, built without CUDA. build.py runs this.
cmake_minimum_required(VERSION 3.20...4.0)
project(geovis_shim LANGUAGES CXX)

include(../../../cmake/common.cmake)
include(../../../cmake/cuda_sources.cmake)

list(APPEND cuda_kernels faulty_kernels.cu)
pybind11_add_module(_cuda NO_EXTRAS device_memory.cc runtime.cc threads.cc ${cuda_host_sources}
                    ${cuda_kernels})
set_source_files_properties(${cuda_kernels} PROPERTIES LANGUAGE CXX)
target_include_directories(_cuda BEFORE PRIVATE .)
target_compile_options(_cuda PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas)
# A GPU faults on a vector that is not aligned. device_memory.cc says why `thread` is here.
set_source_files_properties(${cuda_kernels} PROPERTIES COMPILE_OPTIONS
                            "-O2;-fsanitize=alignment,thread;-fsanitize-undefined-trap-on-error")
