#include "ui/document/cli_reports.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"

namespace halfscope::ui {

std::optional<CliMessage> readCliMessage(std::string_view line) try {
    const Json json = Json::parse(line);
    CliMessage message{.error = json.value("error", "")};
    if (json.contains("stage"))
        message.progress = Progress{json.at("stage"), json.at("done"), json.at("total")};
    return message;
} catch (const Json::exception&) {
    return {};
}

Result<Verdict> readVerdict(const Model& original, std::string_view text) {
    HS_ASSIGN(const Json json, parseJson(text));
    return verdictFromJson(original, json);
}

Result<TuningReport> readTuning(std::string_view text) try {
    const Json json = Json::parse(text);
    const std::vector<std::string> added = json.at("added");
    const Json& error = json.at("max_error");
    const Json& mismatch = json.at("mismatch");
    const std::string measured = error.is_null() ? "not finite" : formatNumber(error);
    return TuningReport{
        added,
        formatted("{}. After {} it blocks {} more: {}{}, with {:.1f}% of the compute in float32.",
                  json.at("outcome").get<std::string>(), countOf(json.at("trials").size(), "trial"),
                  countOf(added.size(), "node"), mismatch.is_null() ? "error " + measured : mismatch.get<std::string>(),
                  json.at("emulated") == true ? " (emulated)" : "", 100 * json.at("full_share").get<double>())};
} catch (const Json::exception&) {
    return fail("the result of the tuning cannot be read");
}

std::string readTextAt(std::string_view text, const char* path) try {
    return Json::parse(text).at(Json::json_pointer(path));
} catch (const Json::exception&) {
    return {};
}

} // namespace halfscope::ui
