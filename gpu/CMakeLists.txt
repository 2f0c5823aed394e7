# Only the runtime's header is used here. The library itself is opened when a model is run.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)

# The CUDA module in cuda/ has a build of its own.
file(GLOB sources CONFIGURE_DEPENDS *.cpp job/*.cpp runnable/*.cpp)
add_library(halfscope_gpu STATIC ${sources})
target_include_directories(halfscope_gpu SYSTEM PUBLIC ${ONNXRUNTIME_INCLUDE_DIR})
if(LINUX)
  find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{HALFSCOPE_VULKAN_HEADERS}/include REQUIRED)
  target_include_directories(halfscope_gpu SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
endif()
target_link_libraries(halfscope_gpu
  PUBLIC halfscope_core
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf re2::re2 reproc++ ${CMAKE_DL_LIBS})
set_source_files_properties(runtime.cpp PROPERTIES COMPILE_DEFINITIONS SHIPPED_RUNTIME="${shipped_runtime_name}")
target_precompile_headers(halfscope_gpu PRIVATE ${common_headers})
halfscope_build_by_folder(halfscope_gpu)
# It brings the system's headers, with their macros.
set_source_files_properties(platform.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
