# zlib's own build needs files for Windows that Debian leaves out.
cmake_minimum_required(VERSION 3.28)
project(zlib C)
file(GLOB sources ${SOURCE}/*.c)
list(FILTER sources EXCLUDE REGEX "/gz[a-z]*\\.c$")
add_library(z STATIC ${sources})
install(TARGETS z)
install(FILES ${SOURCE}/zlib.h ${SOURCE}/zconf.h TYPE INCLUDE)
