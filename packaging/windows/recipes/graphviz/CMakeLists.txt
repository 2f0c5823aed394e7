# dot and what it stands on, as static libraries. Graphviz's own build for Windows needs Microsoft's compiler.
cmake_minimum_required(VERSION 3.28)
project(graphviz C)
set(lib ${SOURCE}/lib)

macro(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY ${PROJECT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

# On Windows, the headers would declare everything as part of a DLL.
file(GLOB headers ${lib}/cdt/*.h ${lib}/cgraph/*.h ${lib}/common/*.h ${lib}/gvc/*.h ${lib}/pack/*.h ${lib}/pathplan/*.h
  ${lib}/xdot/*.h)
run(sed -i -e s/_WIN32/GRAPHVIZ_AS_DLL/ ${headers} ${SOURCE}/plugin/dot_layout/gvplugin_dot_layout.c)
# Windows has no regex.h. Its one use is to read the size of an SVG image, and we lay out no images.
run(sed -i -e "/include <regex.h>/d" -e "/^static regex_t/d" -e "/^static void svg_size/,/^}/d" -e "s/svg_size(us)//"
  ${lib}/gvc/gvusershape.c)
run(sed -i -e "/include.*<regex.h>/d" ${lib}/gvc/gvconfig.c)

set(ENV{M4} ${TOOLS}/bin/m4)
run(${TOOLS}/bin/bison -d -o grammar.c ${lib}/cgraph/grammar.y)
run(${TOOLS}/bin/flex -i -o scan.c ${lib}/cgraph/scan.l)
run(${TOOLS}/bin/bison -d -o htmlparse.c ${lib}/common/htmlparse.y)
run(sed -i s/yy/aag/g grammar.c grammar.h scan.c)
run(sed -i s/yy/html/g htmlparse.c htmlparse.h)
run(${CMAKE_COMMAND} -E env LC_ALL=C sort ${lib}/common/color_names OUTPUT_FILE ${PROJECT_BINARY_DIR}/colors)
run(awk -f ${SOURCE}/awk/colortbl.awk colors OUTPUT_FILE ${PROJECT_BINARY_DIR}/colortbl.h)
file(COPY ${SOURCE}/windows/include/ps_font_equiv.h config.h DESTINATION ${PROJECT_BINARY_DIR})
file(WRITE ${PROJECT_BINARY_DIR}/builddate.h "#define BUILDDATE \"\"\n")
file(TOUCH ${PROJECT_BINARY_DIR}/compat.h)

set(sources "")
foreach(folder cdt cgraph common dotgen gvc label pack pathplan xdot)
  file(GLOB found ${lib}/${folder}/*.c)
  list(APPEND sources ${found})
  include_directories(${lib}/${folder})
endforeach()
# Test programs, and files that Graphviz's own build leaves out.
list(FILTER sources EXCLUDE REGEX "/(main[1-3]?|nrtmain|tester|ptest|cmpnd|gvbuffstderr|[a-z]+gen|strn?casecmp)\\.c$")
add_library(gvc STATIC ${sources} ${PROJECT_BINARY_DIR}/grammar.c ${PROJECT_BINARY_DIR}/scan.c
  ${PROJECT_BINARY_DIR}/htmlparse.c)
target_include_directories(gvc PRIVATE ${EXPAT}/include)
file(GLOB plugin ${SOURCE}/plugin/dot_layout/*.c)
add_library(gvplugin_dot_layout STATIC ${plugin})
include_directories(${PROJECT_BINARY_DIR} ${lib}/fdpgen ${lib}/neatogen)
# It is C of an age that GCC 14 no longer accepts by default.
string(APPEND CMAKE_C_FLAGS " -std=gnu99 -fcommon -fpermissive -fno-strict-aliasing")

install(TARGETS gvc gvplugin_dot_layout)
install(FILES ${EXPAT}/lib/libexpat.lib DESTINATION lib RENAME libexpat.dll.a)
file(READ ${lib}/gvc/gvc.h original)
file(READ later_functions.inc later)
file(WRITE ${PROJECT_BINARY_DIR}/installed/gvc.h "#pragma once\n${original}${later}")
list(REMOVE_ITEM headers ${lib}/gvc/gvc.h)
install(FILES ${headers} ${PROJECT_BINARY_DIR}/installed/gvc.h DESTINATION include/graphviz)
configure_file(libgvc.pc.in libgvc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/libgvc.pc DESTINATION lib/pkgconfig)
