#include "core/inputs/input_choice.h"

#include "core/base/text.h"

#include <re2/re2.h>

namespace halfscope {

InputChoice InputChoice::inEffect() const {
    if (isRecorded())
        return {.kind = kind, .prompts = prompts, .media = media, .steps = steps};
    if (isFromFiles())
        return {.kind = kind, .files = files};
    return {.random = random};
}

std::string InputChoice::describe() const {
    if (isRandom())
        return "random";
    const std::vector<std::filesystem::path>& paths = isRecorded() ? media : files;
    const auto folders = static_cast<std::size_t>(std::ranges::count_if(paths, [](const auto& path) {
        std::error_code ignored;
        return std::filesystem::is_directory(path, ignored);
    }));
    std::vector<std::string> parts;
    if (isRecorded() && !prompts.empty())
        parts.push_back(countOf(prompts.size(), "prompt"));
    if (paths.size() > folders)
        parts.push_back(countOf(paths.size() - folders, "file"));
    if (folders > 0)
        parts.push_back(countOf(folders, "folder"));
    return join(parts, ", ");
}

UsualInput usualInputOf(const std::filesystem::path& model) {
    std::error_code ignored;
    // A model may lie in a folder below its configs.
    const std::filesystem::path nearest = std::filesystem::is_directory(model, ignored) ? model : model.parent_path();
    for (const std::filesystem::path& folder : {nearest, nearest.parent_path()}) {
        const auto holds = [&](const char* name) { return std::filesystem::exists(folder / name, ignored); };
        if (holds("model_index.json"))
            return UsualInput::Prompts;
        if (holds("config.json") && holds("preprocessor_config.json"))
            return UsualInput::Media;
        if (holds("config.json") && (holds("tokenizer.json") || holds("tokenizer_config.json") || holds("vocab.txt")))
            return UsualInput::Prompts;
    }
    return UsualInput::Unknown;
}

bool isMediaFile(const std::filesystem::path& path) {
    static const RE2 known(R"(\.(bmp|gif|jpe?g|png|tiff?|webp|aac|aiff?|flac|m4a|mp3|ogg|opus|wav))");
    return RE2::FullMatch(lowerCase(path.extension().string()), known);
}

} // namespace halfscope
