# Compiles for Windows on Linux. set_up_cross_build, in libraries.sh, sets the variables of the environment.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER $ENV{HALFSCOPE_MINGW}/bin/x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER $ENV{HALFSCOPE_MINGW}/bin/x86_64-w64-mingw32-g++)
set(CMAKE_RC_COMPILER $ENV{HALFSCOPE_MINGW}/bin/x86_64-w64-mingw32-windres)

# Nothing that was built for Linux may be found.
list(APPEND CMAKE_FIND_ROOT_PATH $ENV{HALFSCOPE_WINDOWS_LIBRARIES})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} $ENV{HALFSCOPE_WINDOWS_LIBRARIES}/lib/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")
# The environment's pkg-config is a wrapper around this, which adds the folders of Linux.
set(PKG_CONFIG_EXECUTABLE $ENV{HALFSCOPE_ENV}/bin/pkg-config.bin CACHE FILEPATH "")
set(PKG_CONFIG_ARGN --static CACHE STRING "")
