cmake_minimum_required(VERSION 3.18...4.0)
project(geovis_edge LANGUAGES CXX)

option(GEOVIS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

include_directories(csrc)
add_compile_options(-Wall -Wextra -fno-math-errno -fno-trapping-math)
if(GEOVIS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -D_GLIBCXX_ASSERTIONS -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB sources CONFIGURE_DEPENDS csrc/*/*.cc)
file(GLOB kernels CONFIGURE_DEPENDS csrc/ops/*_cpu.cc)
list(REMOVE_ITEM sources ${kernels})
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

add_kernels(Baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernels(Avx2 -mavx2 -mfma)
  add_kernels(Avx512 -mavx512f -mavx512vl -mfma)
endif()

install(TARGETS _engine DESTINATION geovis_edge)
