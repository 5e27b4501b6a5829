cmake_minimum_required(VERSION 3.20...4.0)
project(geovis_edge LANGUAGES CXX)

option(GEOVIS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
set(GEOVIS_CUDA AUTO CACHE STRING "AUTO (if nvcc is found), ON, OFF, or STRICT (no register spills)")

include(cmake/common.cmake)
find_package(Threads REQUIRED)

if(GEOVIS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -D_GLIBCXX_ASSERTIONS -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB sources CONFIGURE_DEPENDS csrc/*/*.cc)
file(GLOB kernels CONFIGURE_DEPENDS csrc/ops/*_cpu.cc csrc/stream/*_cpu.cc)
list(REMOVE_ITEM sources ${kernels})
list(FILTER sources EXCLUDE REGEX "/csrc/gpu/[^/]*$")
# This adds link-time optimisation. The kernels stay out of it, so no code crosses instruction sets.
pybind11_add_module(_engine ${sources})
target_link_libraries(_engine PRIVATE Threads::Threads)

# One kernel source, compiled for each instruction set; models/native.cc chooses at run time.
function(add_kernels isa)
  add_library(kernels_${isa} OBJECT ${kernels})
  target_compile_definitions(kernels_${isa} PRIVATE GEOVIS_ISA=k${isa})
  target_compile_options(kernels_${isa} PRIVATE -ffp-contract=fast ${ARGN})
  target_link_libraries(_engine PRIVATE kernels_${isa})
endfunction()

# Without fused products, features are the same to the bit on every CPU.
file(GLOB stream_kernels csrc/stream/*_cpu.cc)
set_source_files_properties(${stream_kernels} PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

add_kernels(Baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(Avx2 -mavx2 -mfma)
  add_kernels(Avx512 -mavx512f -mavx512vl -mfma)
endif()

install(TARGETS _engine DESTINATION geovis_edge)

if(GEOVIS_CUDA)
  # JetPack leaves its toolkit off PATH.
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
  set(nvcc_says "")
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_says)
  endif()
  if(nvcc_says MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.6)
    include(cmake/cuda.cmake)
  elseif(NOT GEOVIS_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "GEOVIS_CUDA is ${GEOVIS_CUDA}, but no nvcc of CUDA 12.6 or newer was found")
  endif()
endif()
