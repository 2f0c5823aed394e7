#include "tests/fuzz/parsers.h"

#include <cstdint>
#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    static const char* const parser = std::getenv("HALFSCOPE_PARSER");
    halfscope::test::exerciseParser(parser ? parser : "model", {reinterpret_cast<const char*>(bytes), size});
    return 0;
}
