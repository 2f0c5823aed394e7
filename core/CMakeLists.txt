file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(halfscope_core STATIC ${sources})
target_link_libraries(halfscope_core
  PUBLIC halfscope_settings tl::expected nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf hwy::hwy re2::re2 simdutf::simdutf
          PkgConfig::xxhash PkgConfig::libzip)
# An error then names the key that has the wrong type.
target_compile_definitions(halfscope_core PUBLIC JSON_DIAGNOSTICS=1)
target_precompile_headers(halfscope_core PRIVATE ${common_headers})
halfscope_build_by_folder(halfscope_core)
# Highway includes it again for each kind of processor.
set_source_files_properties(ranges/kernels.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
# They bring the system's headers, with their macros.
set_source_files_properties(base/file.cpp base/long_paths.cpp base/paths.cpp base/thread_start.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(WIN32)
  # See base/thread_start.cpp.
  target_link_options(halfscope_core INTERFACE LINKER:--wrap=__gthr_win32_create,--undefined=__wrap___gthr_win32_create)
endif()

file(GLOB embedded CONFIGURE_DEPENDS ../resources/scripts/*.py ../resources/kernels/*.tsv ../resources/schemas/*.tsv
  ../resources/report/*.css)
foreach(file IN LISTS embedded)
  halfscope_embed(halfscope_core ${file})
endforeach()
