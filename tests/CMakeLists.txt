set(skeletons ${PROJECT_BINARY_DIR}/skeletons)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/skeletons.tar.xz)
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/data/skeletons.tar.xz DESTINATION ${skeletons})

add_library(halfscope_fixtures STATIC fixtures.cpp)
target_link_libraries(halfscope_fixtures
  PUBLIC halfscope_core Qt6::Test
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_compile_definitions(halfscope_fixtures PRIVATE
  SKELETONS="${skeletons}" TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

add_library(halfscope_window_driver STATIC ui/window_driver.cpp)
target_link_libraries(halfscope_window_driver PUBLIC halfscope_fixtures halfscope_ui)
target_precompile_headers(halfscope_window_driver PRIVATE
  <QApplication> <QDialog> <QLabel> <QMainWindow> <QProcess> <QTest> <QTreeView> <tl/expected.hpp> <deque> <filesystem>
  <format> <ranges> <stop_token>)
add_dependencies(halfscope_window_driver halfscope-cli halfscope-layout)

# Tests spend their time in the libraries, so optimizing their own code only slows the build.
target_compile_options(halfscope_fixtures PUBLIC -O0)

# They lie beside the programs, where the window looks for its helpers.
function(halfscope_add_test source)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES AUTOMOC ON)
  target_link_libraries(${name} PRIVATE halfscope_fixtures ${ARGN})
  if(halfscope_window_driver IN_LIST ARGN)
    target_precompile_headers(${name} REUSE_FROM halfscope_window_driver)
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
endfunction()

halfscope_add_test(core/inference_test.cpp)
halfscope_add_test(core/kernels_test.cpp hwy::hwy)
halfscope_add_test(core/outline_test.cpp)
halfscope_add_test(core/passes_test.cpp)
halfscope_add_test(core/paths_test.cpp)
halfscope_add_test(core/rounding_test.cpp hwy::hwy)
set_source_files_properties(core/rounding_test.cpp PROPERTIES COMPILE_OPTIONS -O2)
halfscope_add_test(core/storage_test.cpp)
if(WIN32)
  add_executable(thread_start_test core/thread_start_test.cpp)
  target_link_libraries(thread_start_test PRIVATE halfscope_core -static-libgcc)
  add_test(NAME thread_start_test COMMAND thread_start_test)
else()
  add_library(thread_start_test OBJECT core/thread_start_test.cpp) # The linter wants each source in the build.
  target_link_libraries(thread_start_test PRIVATE halfscope_settings)
endif()
halfscope_add_test(gpu/probe_order_test.cpp halfscope_gpu)
halfscope_add_test(ui/compare_test.cpp halfscope_window_driver)
halfscope_add_test(ui/canvas_test.cpp halfscope_ui)
add_dependencies(canvas_test halfscope-layout)
halfscope_add_test(ui/advanced_test.cpp halfscope_window_driver)
halfscope_add_test(ui/files_test.cpp halfscope_window_driver)
halfscope_add_test(ui/findings_test.cpp halfscope_window_driver)
halfscope_add_test(ui/graph_test.cpp halfscope_window_driver)
halfscope_add_test(ui/layout_test.cpp halfscope_window_driver)
halfscope_add_test(ui/verdict_test.cpp halfscope_window_driver)
halfscope_add_test(ui/workflow_test.cpp halfscope_window_driver)

add_library(halfscope_parsers STATIC fuzz/parsers.cpp fuzz/model_mutator.cpp fuzz/libfuzzer_entry.cpp)
target_link_libraries(halfscope_parsers PUBLIC halfscope_fixtures PRIVATE ONNX::onnx_proto protobuf::libprotobuf)
halfscope_add_test(fuzz/corpus_test.cpp halfscope_parsers)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzzer fuzz/libfuzzer_entry.cpp)
  target_link_libraries(fuzzer PRIVATE halfscope_parsers)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

# Tests put it beside a copy of halfscope-cli, under the real module's name.
add_library(cuda_double MODULE gpu/cuda_double.cpp)
target_link_libraries(cuda_double PRIVATE halfscope_settings)
add_library(runtime_double MODULE gpu/runtime_double.cpp)
target_link_libraries(runtime_double PRIVATE halfscope_settings)
if(LINUX)
  add_library(vulkan_double MODULE gpu/vulkan_double.cpp)
  target_include_directories(vulkan_double SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
  target_link_libraries(vulkan_double PRIVATE halfscope_settings ${CMAKE_DL_LIBS})
endif()

if(LINUX)
  add_subdirectory(gpu_check)
endif()

# tests/acceptance/test_window.py runs it, with the models that it needs.
add_executable(trained_window_test acceptance/trained_window_test.cpp)
set_target_properties(trained_window_test PROPERTIES AUTOMOC ON)
target_link_libraries(trained_window_test PRIVATE halfscope_window_driver)
target_precompile_headers(trained_window_test REUSE_FROM halfscope_window_driver)

add_executable(analysis_bench bench/analysis_bench.cpp)
target_link_libraries(analysis_bench PRIVATE halfscope_fixtures)
add_executable(window_bench bench/window_bench.cpp)
target_link_libraries(window_bench PRIVATE halfscope_window_driver)
add_dependencies(files_test halfscope)
