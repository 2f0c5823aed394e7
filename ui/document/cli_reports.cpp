#include "ui/document/cli_reports.h"

#include "core/base/saved_json.h"

namespace halfscope::ui {

std::optional<CliMessage> readCliMessage(std::string_view line) try {
    const Json json = Json::parse(line);
    CliMessage message{.error = json.value("error", ""), .note = json.value("note", "")};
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

std::string readTextAt(std::string_view text, const char* path) try {
    return Json::parse(text).at(Json::json_pointer(path));
} catch (const Json::exception&) {
    return {};
}

} // namespace halfscope::ui
