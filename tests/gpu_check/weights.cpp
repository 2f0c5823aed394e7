#include "tests/gpu_check/weights.h"

#include "core/base/draws.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/model/array.h"

#include <algorithm>
#include <vector>

namespace halfscope::gpu_check {
namespace {

/// Drawing every weight of a large model would take half a minute. So they are cut from this much noise.
constexpr std::size_t noiseSize = 1 << 20;

} // namespace

Result<> fillWeights(const std::filesystem::path& folder) {
    HS_ASSIGN(const std::string text, readWholeFile(folder / "weights.json"));
    HS_ASSIGN(const Json recipe, parseJson(text));
    const std::filesystem::path path = folder / recipe.at("file").get<std::string>();
    if (std::filesystem::exists(path))
        return {};

    Draws draws(0);
    std::vector<float> noise(noiseSize);
    std::ranges::generate(noise, [&] { return static_cast<float>(draws.normal()); });

    HS_ASSIGN(StagedFile staged, StagedFile::create(path));
    const bool isHalf = recipe.value("half", false);
    std::vector<float> piece;
    for (const Json& tensor : recipe.at("tensors")) {
        const std::size_t offset = tensor.at("offset");
        const std::size_t count = tensor.at("count");
        const float deviation = tensor.at("deviation");
        for (std::size_t done = 0; done < count; done += piece.size()) {
            const auto start = static_cast<std::size_t>(draws.below(noiseSize));
            piece.resize(std::min(count - done, noiseSize - start));
            for (std::size_t index = 0; index < piece.size(); ++index)
                piece[index] = noise[start + index] * deviation;
            if (isHalf) {
                const std::vector<double> numbers(piece.begin(), piece.end());
                HS_ASSIGN(const Array halves, makeArray(ElementType::Float16, {std::ssize(numbers)}, numbers));
                HS_TRY(staged.file().write(offset + (done * sizeof(std::uint16_t)), halves.bytes));
            } else {
                HS_TRY(staged.file().write(offset + (done * sizeof(float)), std::as_bytes(std::span(piece))));
            }
        }
    }
    return staged.commit();
}

} // namespace halfscope::gpu_check
