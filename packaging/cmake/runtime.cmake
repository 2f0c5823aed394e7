# Puts the ONNX Runtime that we ship, and its WebGPU plugin, beside the programs. Nothing links to them.
file(GLOB shipped_runtime
  ${HALFSCOPE_WHEELS}/onnxruntime/capi/libonnxruntime.* ${HALFSCOPE_WHEELS}/onnxruntime/capi/onnxruntime.dll)
file(GLOB webgpu_plugin
  ${HALFSCOPE_WHEELS}/onnxruntime_ep_webgpu/lib* ${HALFSCOPE_WHEELS}/onnxruntime_ep_webgpu/*.dll)
if(NOT shipped_runtime OR NOT webgpu_plugin)
  message(FATAL_ERROR "HALFSCOPE_WHEELS does not name the unpacked wheels of packaging/runtime-wheels.txt.")
endif()
cmake_path(GET shipped_runtime FILENAME shipped_runtime_name)

file(COPY ${shipped_runtime} ${webgpu_plugin} DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
list(APPEND CMAKE_BUILD_RPATH ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
