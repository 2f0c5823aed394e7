# Links a Windows resource script. It gets a target of its own, since its compiler refuses the flags of C++.
function(halfscope_add_resources target scope script)
  add_library(${target}_resources OBJECT ${PROJECT_SOURCE_DIR}/resources/desktop/${script})
  target_include_directories(${target}_resources PRIVATE ${PROJECT_SOURCE_DIR})
  target_sources(${target} ${scope} $<TARGET_OBJECTS:${target}_resources>)
endfunction()

# Settings shared by every target that we write.
add_library(halfscope_settings INTERFACE)
target_include_directories(halfscope_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(halfscope_settings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The first lets ccache store files that use a precompiled header. The second guesses wrongly at accessors.
  target_compile_options(halfscope_settings INTERFACE -fpch-preprocess -Wno-dangling-reference)
endif()
if(WIN32)
  target_compile_definitions(halfscope_settings INTERFACE NOMINMAX WIN32_LEAN_AND_MEAN)
  halfscope_add_resources(halfscope_settings INTERFACE manifest.rc)
  # GCC keeps AVX registers on the stack as if Windows aligned it for them (GCC bug 54412). A folder compiled as one
  # file has more sections than an ordinary object can hold.
  target_compile_options(halfscope_settings INTERFACE -Wa,-muse-unaligned-vector-move,-mbig-obj)
  # As much stack as on Linux. core/base/long_paths.cpp needs the C++ library inside the program.
  target_link_options(halfscope_settings INTERFACE LINKER:--stack,8388608 -static-libstdc++)
elseif(APPLE)
  # The environment's C++ library is shipped, so what the system's lacks does not matter.
  target_compile_definitions(halfscope_settings INTERFACE _LIBCPP_DISABLE_AVAILABILITY)
else()
  # Protobuf names some eighty Abseil libraries; loading only those in use keeps start-up short.
  target_link_options(halfscope_settings INTERFACE LINKER:--as-needed)
endif()

# Compiles the files of each folder as one, so that the templates which they share are instantiated once.
function(halfscope_build_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes a text file available to `target` as the literal in "embedded/NAME.inc".
function(halfscope_embed target file)
  cmake_path(GET file FILENAME name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc
       CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
