# The module _cuda. Its CUDA runtime is static, so it imports where there is no driver.

# As "87-real", for each GPU of this machine that nvcc can build for; else for all that it can.
function(default_architectures result)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE listed)
  string(REGEX MATCHALL "[0-9]+" known "${listed}")
  list(FILTER known INCLUDE REGEX "^(75|[89].|...)$")
  list(SORT known COMPARE NATURAL)

  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE listed ERROR_QUIET)
  string(REPLACE "." "" listed "${listed}")
  set(chosen "")
  foreach(architecture ${known})
    if("\n${listed}" MATCHES "\n${architecture}\n")
      list(APPEND chosen ${architecture}-real)
    endif()
  endforeach()

  if(NOT chosen)
    list(GET known -1 newest)
    # Code for x.0 runs on each x.y, but Jetsons need their own. Later GPUs compile the PTX.
    list(FILTER known INCLUDE REGEX "^(75|87|101|.+0)$")
    list(TRANSFORM known APPEND -real OUTPUT_VARIABLE chosen)
    string(REGEX REPLACE ".$" "0-virtual" newest ${newest})
    list(APPEND chosen ${newest})
  endif()
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  default_architectures(CMAKE_CUDA_ARCHITECTURES)
endif()
enable_language(CUDA)
message(STATUS "CUDA architectures: ${CMAKE_CUDA_ARCHITECTURES}")

include(${CMAKE_CURRENT_LIST_DIR}/cuda_sources.cmake)
pybind11_add_module(_cuda NO_EXTRAS ${cuda_host_sources} ${cuda_kernels})
set_target_properties(_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
target_include_directories(_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
# PyTorch or TensorRT may bring another version of the runtime into the process.
target_link_options(_cuda PRIVATE LINKER:--exclude-libs,ALL)
if(GEOVIS_CUDA STREQUAL "STRICT")
  target_compile_options(_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error>")
endif()
install(TARGETS _cuda DESTINATION geovis_edge)
