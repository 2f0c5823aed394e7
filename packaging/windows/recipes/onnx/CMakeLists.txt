# The parts of onnx that we use. Its Python package has the C++ sources, but not their build.
cmake_minimum_required(VERSION 3.28)
project(onnx CXX)
find_package(Protobuf CONFIG REQUIRED)

# The package's .proto files may ask for the light runtime. The Linux library uses the full one.
foreach(name onnx-ml onnx-operators-ml onnx-data)
  file(READ ${SOURCE}/onnx/${name}.proto text)
  string(REPLACE "option optimize_for = LITE_RUNTIME;" "" text "${text}")
  file(CONFIGURE OUTPUT onnx/${name}.proto CONTENT "@text@" @ONLY)
  list(APPEND protos onnx/${name}.proto)
  list(APPEND generated ${PROJECT_BINARY_DIR}/onnx/${name}.pb.cc)
endforeach()
if(NOT EXISTS ${PROJECT_BINARY_DIR}/onnx/onnx-data.pb.cc)
  execute_process(COMMAND ${PROTOC} --cpp_out=. ${protos} WORKING_DIRECTORY ${PROJECT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()

add_library(onnx_proto STATIC ${generated})
target_include_directories(onnx_proto PUBLIC "$<BUILD_INTERFACE:${SOURCE};${PROJECT_BINARY_DIR}>" $<INSTALL_INTERFACE:include>)
target_compile_definitions(onnx_proto PUBLIC ONNX_NAMESPACE=onnx ONNX_ML=1)
target_link_libraries(onnx_proto PUBLIC protobuf::libprotobuf)

file(GLOB_RECURSE definitions ${SOURCE}/onnx/defs/*.cc ${SOURCE}/onnx/inliner/*.cc ${SOURCE}/onnx/version_converter/*.cc)
file(GLOB support ${SOURCE}/onnx/checker.cc ${SOURCE}/onnx/common/*.cc ${SOURCE}/onnx/shape_inference/*.cc)
add_library(onnx STATIC ${definitions} ${support})
target_link_libraries(onnx PUBLIC onnx_proto)
target_precompile_headers(onnx PRIVATE <onnx/defs/schema.h> <onnx/defs/function.h>)

# Only Microsoft's compiler takes INVALID_HANDLE_VALUE as a template's argument, so the handle is held as a number.
file(READ ${SOURCE}/onnx/common/scoped_resource.h text)
string(REPLACE "using ScopedHandle = ScopedResource<INVALID_HANDLE_VALUE, close_handle>;" [[
inline void close_number(INT_PTR number) { close_handle(reinterpret_cast<HANDLE>(number)); }
struct ScopedHandle : ScopedResource<INT_PTR{-1}, close_number> {
  explicit ScopedHandle(HANDLE handle) : ScopedResource(reinterpret_cast<INT_PTR>(handle)) {}
  HANDLE get() const { return reinterpret_cast<HANDLE>(ScopedResource::get()); }
  HANDLE release() { return reinterpret_cast<HANDLE>(ScopedResource::release()); }
};]] text "${text}")
file(CONFIGURE OUTPUT mended/onnx/common/scoped_resource.h CONTENT "@text@" @ONLY)
set_source_files_properties(${support} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/mended)

install(TARGETS onnx onnx_proto EXPORT ONNX)
install(EXPORT ONNX NAMESPACE ONNX:: FILE ONNXConfig.cmake DESTINATION lib/cmake/ONNX)
install(DIRECTORY ${SOURCE}/onnx ${PROJECT_BINARY_DIR}/onnx TYPE INCLUDE FILES_MATCHING PATTERN *.h PATTERN backend EXCLUDE)
