file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(halfscope-cli ${sources})
target_link_libraries(halfscope-cli PRIVATE halfscope_gpu CLI11::CLI11)
target_precompile_headers(halfscope-cli PRIVATE ${PROJECT_SOURCE_DIR}/core/base/saved_json.h <ranges> <thread>)
# It reads flags and prints results, so optimizing it only slows the build.
target_compile_options(halfscope-cli PRIVATE -O0)
target_compile_definitions(halfscope-cli PRIVATE HALFSCOPE_VERSION="${PROJECT_VERSION}")

if(NOT HALFSCOPE_WINDOW)
  return()
endif()

# The only target that links Graphviz, whose licence does not mix with QCustomPlot's.
pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET libgvc)
find_library(GRAPHVIZ_DOT_PLUGIN gvplugin_dot_layout HINTS ${graphviz_LIBDIR} PATH_SUFFIXES graphviz REQUIRED)
add_executable(halfscope-layout layout/dot_layout.cpp layout/main.cpp)
target_link_libraries(halfscope-layout PRIVATE halfscope_core PkgConfig::graphviz ${GRAPHVIZ_DOT_PLUGIN})

add_executable(halfscope window/main.cpp window/options.cpp)
target_link_libraries(halfscope PRIVATE halfscope_ui CLI11::CLI11)
target_compile_definitions(halfscope PRIVATE HALFSCOPE_VERSION="${PROJECT_VERSION}")
add_dependencies(halfscope halfscope-cli halfscope-layout)

if(WIN32)
  set_target_properties(halfscope PROPERTIES WIN32_EXECUTABLE ON)
  halfscope_add_resources(halfscope PRIVATE halfscope.rc)
endif()
