# The kinds of package that CPack makes of the installed tree.
set(CPACK_PACKAGE_VENDOR "Halfscope")
set(CPACK_PACKAGE_CONTACT "Halfscope maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Inspector and float16 converter for huge ONNX models")
set(CPACK_PACKAGE_DESCRIPTION "Draws an ONNX model, finds what overflows in float16, keeps those nodes in
float32, and exports a model that works. halfscope-cli does the same without
a display.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_SOURCE_DIR}/build/packages)
string(TOLOWER halfscope-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_VERBATIM_VARIABLES ON)

if(APPLE)
  set(CPACK_GENERATOR DragNDrop)
  set(CPACK_DMG_VOLUME_NAME Halfscope)
else()
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
  # The C library is that of the compiler's sysroot. The rest is data: key sequences, and what registers the file types
  # and the icon through dpkg's triggers, so that the package needs no scripts.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6 (>= 2.34), libx11-data, desktop-file-utils, hicolor-icon-theme, shared-mime-info")
  # WebGPU goes through the system's Vulkan loader, which knows where that system keeps its drivers.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fontconfig-config, fonts-dejavu-core, libvulkan1")
endif()
include(CPack)
