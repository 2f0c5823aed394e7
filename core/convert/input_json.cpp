#include "core/convert/input_json.h"

#include "core/base/json_numbers.h"

namespace halfscope {
namespace {

/// In the order of InputChoice::Kind.
constexpr std::array<std::string_view, 3> inputKinds{"random", "recorded", "files"};

Result<RandomInputs> readRandomInputs(const Json& json) {
    HS_TRY(checkKeys(json, "'random'", {"dims", "samples", "seed", "distributions"}));
    RandomInputs random{.count = wholeNumber<std::uint32_t>(json.value("samples", Json(1))),
                        .seed = wholeNumber<std::uint64_t>(json.value("seed", Json(0)))};
    if (random.count == 0)
        return fail("'samples' must be at least 1");
    const Json dims = json.value("dims", Json::object());
    for (const auto& [name, size] : dims.get_ref<const Json::object_t&>())
        random.dims[name] = wholeNumber<std::uint32_t>(size);
    const Json distributions = json.value("distributions", Json::object());
    for (const auto& [input, text] : distributions.get_ref<const Json::object_t&>()) {
        HS_ASSIGN(random.distributions[input], Distribution::parse(text.get<std::string>()));
    }
    return random;
}

} // namespace

Json inputsToJson(const InputChoice& inputs, const std::function<std::string(const std::filesystem::path&)>& relative) {
    const auto listOf = [&](const std::vector<std::filesystem::path>& paths) {
        Json list = Json::array();
        std::ranges::transform(paths, std::back_inserter(list), relative);
        return list;
    };
    Json distributions = Json::object();
    for (const auto& [input, distribution] : inputs.random.distributions)
        distributions[input] = distribution.text();
    return {{"use", inputKinds.at(static_cast<std::size_t>(inputs.kind))},
            {"prompts", inputs.prompts},
            {"media", listOf(inputs.media)},
            {"steps", inputs.steps},
            {"files", listOf(inputs.files)},
            {"random",
             {{"dims", inputs.random.dims},
              {"samples", inputs.random.count},
              {"seed", inputs.random.seed},
              {"distributions", distributions}}}};
}

Result<InputChoice> readInputs(const Json& json, const std::function<std::filesystem::path(const Json&)>& resolve) {
    HS_TRY(checkKeys(json, "'inputs'", {"use", "prompts", "media", "steps", "files", "random"}));
    const auto pathsAt = [&](const char* key) {
        const Json list = json.value(key, Json::array());
        std::vector<std::filesystem::path> paths;
        std::ranges::transform(list.get_ref<const Json::array_t&>(), std::back_inserter(paths), resolve);
        return paths;
    };
    const auto* kind = std::ranges::find(inputKinds, json.at("use").get<std::string>());
    if (kind == inputKinds.end())
        return fail("'use' must be random, recorded or files");
    HS_ASSIGN(const RandomInputs random, readRandomInputs(json.value("random", Json::object())));
    return InputChoice{.kind = static_cast<InputChoice::Kind>(kind - inputKinds.begin()),
                       .prompts = json.value("prompts", std::vector<std::string>()),
                       .media = pathsAt("media"),
                       .steps = wholeNumber<std::uint32_t>(json.value("steps", Json(0))),
                       .files = pathsAt("files"),
                       .random = random};
}

} // namespace halfscope
