# Of Node.js, only its copy of simdutf is compiled.
cmake_minimum_required(VERSION 3.28)
project(simdutf CXX)
set(folder ${SOURCE}/deps/simdutf)
add_library(simdutf STATIC ${folder}/simdutf.cpp)
# We give it names and short texts, for which the portable code is enough.
target_compile_definitions(simdutf PUBLIC
  SIMDUTF_IMPLEMENTATION_ICELAKE=0 SIMDUTF_IMPLEMENTATION_HASWELL=0 SIMDUTF_IMPLEMENTATION_WESTMERE=0
  SIMDUTF_IMPLEMENTATION_FALLBACK=1)
install(TARGETS simdutf EXPORT simdutf INCLUDES DESTINATION include)
install(EXPORT simdutf NAMESPACE simdutf:: FILE simdutf-config.cmake DESTINATION lib/cmake/simdutf)
install(FILES ${folder}/simdutf.h TYPE INCLUDE)
install(FILES ${folder}/LICENSE-MIT DESTINATION licences/simdutf)
