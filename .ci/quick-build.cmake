# For CMAKE_PROJECT_INCLUDE, in checks that build the engine once more and must be quick.
# The kernels are targets of their own, and stay as they are released.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(GEOVIS_CUDA OFF CACHE STRING "")
if(NOT GEOVIS_SANITIZE)  # its tests are long
  cmake_language(DEFER CALL target_compile_options _engine PRIVATE -O0)
endif()

# Most of the time goes to pybind11's headers, so the bindings are compiled as one file.
file(GLOB bindings csrc/bindings/*.cc)
set_source_files_properties(${bindings} PROPERTIES UNITY_GROUP bindings)
cmake_language(DEFER CALL set_target_properties _engine PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
