# A project of its own, so that any machine with CMake and nvcc can build and try the kernel.
cmake_minimum_required(VERSION 3.22)

if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  set(chosen_architectures ON)
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
project(HalfscopeCuda LANGUAGES CXX CUDA)

if(NOT chosen_architectures)
  # CUDA 13 dropped sm_70, and Blackwell came with 12.8.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" CMAKE_CUDA_ARCHITECTURES "${known}")
  list(FILTER CMAKE_CUDA_ARCHITECTURES INCLUDE REGEX "^(70|75|80|86|89|90|100|120)$")
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES APPEND -real)
  # The PTX that any other device from sm_90 on compiles for itself.
  list(APPEND CMAKE_CUDA_ARCHITECTURES 90-virtual)
  # project() has cached the compiler's default, which the next configuration would take for a choice.
  unset(CMAKE_CUDA_ARCHITECTURES CACHE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)

# The compiler's own runtime. FindCUDAToolkit may mix in those of another installed version.
find_library(CUDART_STATIC cudart_static HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES}
  NO_CMAKE_ENVIRONMENT_PATH REQUIRED)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

add_library(halfscope_cuda_settings INTERFACE)
target_include_directories(halfscope_cuda_settings INTERFACE ${root})
target_include_directories(halfscope_cuda_settings SYSTEM INTERFACE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_compile_options(halfscope_cuda_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
  # No fast math: flushing subnormals would change the results.
  "$<$<COMPILE_LANGUAGE:CUDA>:--ftz=false;-Wno-deprecated-gpu-targets;-Xptxas=--warn-on-spills,--warn-on-local-memory-usage>")

add_library(halfscope_cuda SHARED module.cpp range_kernel.cu)
target_link_libraries(halfscope_cuda PRIVATE halfscope_cuda_settings)
target_link_options(halfscope_cuda PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(halfscope_cuda PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/exports.map)

enable_testing()
foreach(name kernel_test kernel_bench)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE halfscope_cuda halfscope_cuda_settings ${CUDART_STATIC} dl rt pthread)
  add_test(NAME cuda_${name} COMMAND ${name})
  set_tests_properties(cuda_${name} PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
endforeach()
set_tests_properties(cuda_kernel_bench PROPERTIES LABELS benchmark)
