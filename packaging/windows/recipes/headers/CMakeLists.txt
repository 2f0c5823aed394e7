# The libraries that are headers alone are copied from the Linux environment, whose other headers must stay unseen.
cmake_minimum_required(VERSION 3.28)
project(headers NONE)
install(DIRECTORY ${SOURCE}/include/CLI ${SOURCE}/include/nlohmann ${SOURCE}/include/tl ${SOURCE}/include/onnxruntime
  TYPE INCLUDE)
install(DIRECTORY ${SOURCE}/share/cmake/CLI11 ${SOURCE}/share/cmake/nlohmann_json ${SOURCE}/share/cmake/tl-expected
  DESTINATION share/cmake)

# onnx spells this name with a capital, which matters on Linux.
file(WRITE ${PROJECT_BINARY_DIR}/Windows.h "#include <windows.h>\n")
install(FILES ${PROJECT_BINARY_DIR}/Windows.h TYPE INCLUDE)
