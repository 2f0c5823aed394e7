#include "tests/fuzz/model_mutator.h"
#include "tests/fuzz/parsers.h"

#include <cstdint>
#include <cstdlib>

namespace {

std::string_view parser() {
    static const char* const name = std::getenv("HALFSCOPE_PARSER");
    return name ? name : "model";
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): these are libFuzzer's names.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t room, unsigned seed) {
    char* const text = reinterpret_cast<char*>(bytes);
    const auto model =
        parser() == "model" && seed % 8 != 0 ? halfscope::test::mutateModel({text, size}, seed) : std::nullopt;
    return model && model->size() <= room ? model->copy(text, room) : LLVMFuzzerMutate(bytes, size, room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    halfscope::test::exerciseParser(parser(), {reinterpret_cast<const char*>(bytes), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming)
