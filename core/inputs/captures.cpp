#include "core/inputs/captures.h"

#include "core/base/paths.h"
#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/load/summary.h"
#include "core/model/model_file.h"

namespace halfscope {
namespace {

namespace fs = std::filesystem;

constexpr SavedFormat format{"halfscope-capture", "capture", 1};

Result<Capture> parseCapture(const fs::path& folder, std::string_view text) {
    return format.read(text, [&](const Json& json) -> Result<Capture> {
        HS_TRY(checkKeys(json, "a capture", {"format", "version", "model", "inputs"}));
        std::string model = json.at("model").is_null() ? "" : json.at("model").get<std::string>();
        if (model.find('/') == std::string::npos)
            std::ranges::replace(model, '\\', '/'); // It was recorded on Windows.
        return Capture{folder, model, json.at("inputs")};
    });
}

/// How many trailing parts of the paths agree. "model.onnx" alone says nothing, since every model is called so.
int pathLikeness(fs::path first, fs::path second) {
    int parts = first.stem() == "model" ? -1 : 0;
    for (; first.has_filename() && first.filename() == second.filename(); ++parts) {
        first = first.parent_path();
        second = second.parent_path();
    }
    return std::max(parts, 0);
}

bool takesInputs(const fs::path& model, const std::vector<std::string>& names) {
    const auto file = ModelFile::read(model);
    return file && std::ranges::is_permutation(summarize(**file).inputs, names, {}, &Port::name);
}

} // namespace

Result<std::optional<Capture>> captureAt(const fs::path& folder) {
    const fs::path manifest = folder / "capture.json";
    const Result<std::string> text = readText(manifest);
    if (!text || text->find(format.tag) == std::string::npos)
        return std::nullopt;
    return within("cannot read " + manifest.string(), parseCapture(folder, *text));
}

Result<std::vector<Capture>> capturesIn(const fs::path& root) {
    std::vector<Capture> captures;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(root, ignored)) {
        if (entry.path().filename().string().starts_with('.')) // It is still being written.
            continue;
        HS_ASSIGN(const std::optional<Capture> capture, captureAt(entry.path()));
        if (capture)
            captures.push_back(*capture);
    }
    std::ranges::sort(captures, {}, &Capture::folder);
    return captures;
}

fs::path recordedModel(const Capture& capture, std::span<const fs::path> models) {
    std::multimap<std::tuple<bool, int, bool>, fs::path, std::greater<>> ranked;
    std::error_code ignored;
    for (const fs::path& model : models) {
        const int likeness = pathLikeness(capture.model, absolutePath(model));
        // Two encoders may take the same inputs, so those count only when the recorded path is no guide.
        const bool isPathNoGuide = likeness > 0 || capture.model.empty() || !fs::exists(capture.model, ignored);
        ranked.emplace(
            std::tuple(isSameFile(capture.model, model), likeness, isPathNoGuide && takesInputs(model, capture.inputs)),
            model);
    }
    const bool isClear = !ranked.empty() && ranked.begin()->first > std::tuple(false, 0, false) &&
                         ranked.count(ranked.begin()->first) == 1;
    return isClear ? ranked.begin()->second : fs::path();
}

} // namespace halfscope
