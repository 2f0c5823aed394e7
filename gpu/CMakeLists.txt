# Only the runtime's header is used here. The library itself is opened when a model is run.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)

add_library(halfscope_gpu STATIC cpu_reducer.cpp probe_op.cpp profiler.cpp runtime.cpp session.cpp)
target_include_directories(halfscope_gpu SYSTEM PUBLIC ${ONNXRUNTIME_INCLUDE_DIR})
target_link_libraries(halfscope_gpu PUBLIC halfscope_core PRIVATE ${CMAKE_DL_LIBS})
