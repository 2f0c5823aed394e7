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

if(WIN32)
  set(CPACK_GENERATOR NSIS ZIP)
  set(CPACK_RESOURCE_FILE_LICENSE ${CMAKE_CURRENT_LIST_DIR}/NOTICE.txt)
  set(CPACK_PACKAGE_INSTALL_DIRECTORY Halfscope)
  set(CPACK_PACKAGE_EXECUTABLES halfscope Halfscope)
  set(CPACK_NSIS_INSTALLED_ICON_NAME [[bin\halfscope.exe]])
  set(CPACK_NSIS_MUI_ICON ${resources}/icons/halfscope.ico)
  set(CPACK_NSIS_ENABLE_UNINSTALL_BEFORE_INSTALL ON)
  set(CPACK_NSIS_MANIFEST_DPI_AWARE ON)
  # Halfscope joins the programs that open these files, and leaves the user's choice among them alone.
  set(CPACK_NSIS_EXTRA_INSTALL_COMMANDS [[
    WriteRegStr SHCTX "Software\Classes\Halfscope.File" "" "ONNX model or Halfscope project"
    WriteRegStr SHCTX "Software\Classes\Halfscope.File\DefaultIcon" "" "$INSTDIR\bin\halfscope.exe"
    WriteRegStr SHCTX "Software\Classes\Halfscope.File\shell\open\command" "" '"$INSTDIR\bin\halfscope.exe" "%1"'
    WriteRegStr SHCTX "Software\Classes\.onnx\OpenWithProgids" "Halfscope.File" ""
    WriteRegStr SHCTX "Software\Classes\.halfscope\OpenWithProgids" "Halfscope.File" ""]])
  set(CPACK_NSIS_EXTRA_UNINSTALL_COMMANDS [[
    DeleteRegKey SHCTX "Software\Classes\Halfscope.File"
    DeleteRegValue SHCTX "Software\Classes\.onnx\OpenWithProgids" "Halfscope.File"
    DeleteRegValue SHCTX "Software\Classes\.halfscope\OpenWithProgids" "Halfscope.File"]])
elseif(APPLE)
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
