#pragma once

#include "core/inputs/sample_source.h"

namespace halfscope {

/// What a model is to be run on. Only the members of its kind count; the rest wait for the user to switch back.
struct InputChoice {
    enum class Kind : std::uint8_t {
        Random,
        Recorded, ///< Prompts, pictures or sound, which the model's own libraries turn into samples.
        Files,
    };

    Kind kind = Kind::Random;
    std::vector<std::string> prompts;
    std::vector<std::filesystem::path> media; ///< Files, or folders of them.
    std::size_t steps = 0;                    ///< Tokens or denoising steps; zero for the usual number.
    std::vector<std::filesystem::path> files;
    RandomInputs random;

    [[nodiscard]] bool isRecorded() const { return kind == Kind::Recorded && !(prompts.empty() && media.empty()); }
    [[nodiscard]] bool isFromFiles() const { return kind == Kind::Files && !files.empty(); }
    [[nodiscard]] bool isRandom() const { return !isRecorded() && !isFromFiles(); }
    /// The same, without what does not count.
    [[nodiscard]] InputChoice inEffect() const;
    /// "3 prompts", "2 files", "random".
    [[nodiscard]] std::string describe() const;

    bool operator==(const InputChoice&) const = default;
};

enum class UsualInput : std::uint8_t { Unknown, Prompts, Media };

/// What a model, or a folder of them, can be recorded from. It goes by the tokenizer and the configs that lie there.
UsualInput usualInputOf(const std::filesystem::path& model);

/// Whether its name is that of a picture or a recording.
bool isMediaFile(const std::filesystem::path& path);

} // namespace halfscope
