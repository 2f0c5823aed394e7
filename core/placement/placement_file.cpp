#include "core/placement/placement_file.h"

#include "core/base/regex_text.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/reader/model_file.h"

#include <re2/re2.h>

namespace halfscope {

namespace {

constexpr SavedFormat ownFormat{"halfscope-placement", "placement file", 1};
/// The key that holds the rules, in the order of PlacementFormat.
constexpr std::array<const char*, 3> listKeys{"pins", "nnpa_ops_config", "device_placement"};
constexpr std::string_view nnpaNotice =
    "onnx-mlir's 'nnpa' stands for the accelerator here; legality is judged for CUDA, not for NNPA";

const char* listKeyOf(PlacementFormat format) {
    return listKeys[static_cast<std::size_t>(format)];
}

Result<std::string> textAt(const Json& object, const char* key) {
    if (object.contains(key) && !object[key].is_string())
        return fail("'{}' must be text", key);
    return object.value(key, "");
}

Result<Device> deviceAt(const Json& object) {
    HS_ASSIGN(const std::string given, textAt(object, "device"));
    const std::string name = lowerCase(trimmed(given));
    if (name.empty() || name == "auto")
        return Device::Automatic;
    if (name != "cpu" && name != "cuda" && name != "nnpa")
        return fail("'{}' is no device; use cpu, cuda, nnpa or auto", printable(given));
    return name == "cpu" ? Device::Cpu : Device::Cuda;
}

/// A mistyped condition would otherwise match every node.
Result<> checkKeys(const Json& object, std::initializer_list<std::string_view> known) {
    for (const auto& [key, value] : object.items())
        if (std::ranges::find(known, key) == known.end() && !key.starts_with('_'))
            return fail("'{}' is no key of a rule.{}", printable(key), suggestNear(key, known));
    return {};
}

Result<Pin> readPin(const Json& entry, PlacementFormat format) {
    const bool isNested = format == PlacementFormat::Mlir;
    if (!entry.is_object() || (isNested && !entry.contains("/pattern/match"_json_pointer)))
        return fail("expected an object{}", isNested ? " with 'pattern' and 'match'" : "");
    const Json& match = isNested ? entry["pattern"]["match"] : entry;
    const Json rewrite = isNested ? entry["pattern"].value("rewrite", Json::object()) : entry;
    if (!match.is_object() || !rewrite.is_object())
        return fail("'match' and 'rewrite' must be objects");
    if (format != PlacementFormat::Own && (!match.contains("node_type") || match["node_type"] == Json("")))
        return fail("'node_type' is missing");
    if (format == PlacementFormat::Own)
        HS_TRY(checkKeys(entry,
                         {"device", "op", "name", "scope", "node_type", "inputs", "outputs", "quantize", "reason"}));

    if (format == PlacementFormat::Own && !entry.contains("device"))
        return fail("'device' is missing; use cpu, cuda or auto");

    Pin pin{.isMlirOp = match.contains("node_type")};
    HS_ASSIGN(pin.device, deviceAt(rewrite));
    HS_ASSIGN(pin.op, textAt(match, pin.isMlirOp ? "node_type" : "op"));
    HS_ASSIGN(pin.name, textAt(match, format == PlacementFormat::Own ? "name" : "onnx_node_name"));
    HS_ASSIGN(pin.scope, textAt(match, "scope"));
    pin.inputs = match.contains("inputs") ? dumpJson(match["inputs"]) : "";
    pin.outputs = match.contains("outputs") ? dumpJson(match["outputs"]) : "";
    if (rewrite.contains("quantize") && !rewrite["quantize"].is_boolean())
        return fail("'quantize' must be true or false");
    if (rewrite.contains("quantize"))
        pin.quantizes = rewrite["quantize"].get<bool>();
    return pin;
}

Result<PinList> readList(Json json, PlacementFormat format) {
    const Json entries = json.value(listKeyOf(format), Json::array());
    if (!entries.is_array())
        return fail("'{}' must be a list", listKeyOf(format));
    PinList list;
    for (const Json& entry : entries) {
        HS_ASSIGN(Pin pin, within(formatted("rule {}", list.rules.size() + 1), readPin(entry, format)));
        list.rules.push_back(std::move(pin));
    }
    json.erase(listKeyOf(format));
    const Json others = format == PlacementFormat::Own ? json.value("onnx_mlir", Json::object()) : json;
    list.otherSettings = others.is_object() && !others.empty() ? dumpJson(others) : "";
    return list;
}

/// The line on which an item of the list under `key` starts.
std::size_t lineOfItem(std::string_view text, std::string_view key, std::size_t number) {
    std::size_t at = std::min(text.find('[', text.find(formatted("\"{}\"", key))), text.size());
    bool isInString = false;
    for (int depth = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (isInString || letter == '"') {
            isInString = !isInString || letter != '"';
            at += letter == '\\' ? 1 : 0;
        } else if (depth == 1 && letter == ',') {
            --number;
        } else if (depth == 1 && number == 1 && letter == '{') {
            break;
        } else {
            depth += int{letter == '[' || letter == '{'} - int{letter == ']' || letter == '}'};
        }
    }
    return 1 + std::ranges::count(text.substr(0, at), '\n');
}

Result<LoadedPins> parse(const std::string& text, const Model& model, const ScopeTree& scopes) {
    HS_ASSIGN(const Json json, parseJson(text));
    auto format = json.contains(listKeyOf(PlacementFormat::Mlir)) ? PlacementFormat::Mlir : PlacementFormat::OldMlir;
    format = json.contains(listKeyOf(format)) ? format : PlacementFormat::Own;
    const auto decode = [format](const Json& checked) { return readList(checked, format); };
    const Result<PinList> list = format == PlacementFormat::Own ? ownFormat.read(text, decode) : decode(json);
    const auto resolved = list.and_then([&](const PinList& pins) { return resolvePins(model, scopes, pins); });
    if (std::size_t number = 0; !resolved && RE2::PartialMatch(resolved.error().message, R"(^rule (\d+))", &number))
        return fail("line {}, {}", lineOfItem(text, listKeyOf(format), number), resolved.error().message);
    if (!resolved)
        return Failure(resolved.error());

    LoadedPins loaded{*list};
    if (format != PlacementFormat::Own)
        loaded.notices.emplace_back(nnpaNotice);
    else if (json.value("/model/fingerprint"_json_pointer, Json(model.fingerprint)) != model.fingerprint)
        loaded.notices.emplace_back("the placement file was made for a different model");
    if (const std::vector<std::size_t>& idle = resolved->idleRules; !idle.empty())
        loaded.notices.push_back(formatted("no node matches {} of its {}; the first is rule {}, for {}",
                                           formatCount(idle.size()), countOf(list->rules.size(), "rule"),
                                           idle.front() + 1, describe(list->rules[idle.front()])));
    return loaded;
}

void writeMlirExtras(const Pin& pin, Json& match, Json& rewrite) {
    for (const auto& [key, conditions] : {std::pair("inputs", &pin.inputs), std::pair("outputs", &pin.outputs)})
        if (!conditions->empty())
            match[key] = Json::parse(*conditions, nullptr, false);
    if (pin.quantizes)
        rewrite["quantize"] = *pin.quantizes;
}

std::string mlirOpOf(const Pin& pin) {
    if (pin.isMlirOp)
        return pin.op;
    if (pin.op.empty())
        return "onnx.*";
    return literalOf(pin.op) ? "onnx." + pin.op : formatted("onnx\\.(?:{})", pin.op);
}

Json mlirEntry(const Pin& pin, PlacementFormat format) {
    constexpr std::array<const char*, 3> devices{"", "cpu", "nnpa"};
    Json match{{"node_type", mlirOpOf(pin)}};
    Json rewrite{{"device", devices[static_cast<std::size_t>(pin.device)]}};
    if (format == PlacementFormat::OldMlir) {
        match["onnx_node_name"] = pin.name.empty() ? ".*" : pin.name;
        match.update(rewrite);
        return match;
    }
    if (!pin.name.empty())
        match["onnx_node_name"] = pin.name;
    writeMlirExtras(pin, match, rewrite);
    return {{"pattern", {{"match", match}, {"rewrite", rewrite}}}};
}

/// onnx-mlir knows nodes only by name, and the old format has no conditions on tensors.
Result<std::vector<Pin>> spellOut(const Pin& pin, PlacementFormat format, const Model& model, const ScopeTree& scopes,
                                  std::size_t& nameless) {
    const auto byId = model.nodeById.find(literalOf(pin.name).value_or(""));
    const bool usesId = byId != model.nodeById.end() && model.nodes[byId->second].name != byId->first;
    if (pin.scope.empty() && !usesId &&
        (format == PlacementFormat::Mlir || (pin.inputs.empty() && pin.outputs.empty())))
        return std::vector{pin};
    Pin marker = pin;
    marker.device = Device::Cpu;
    std::vector<NodeId> nodes;
    if (usesId) {
        nodes.push_back(byId->second);
    } else {
        HS_ASSIGN(const ResolvedPins resolved, resolvePins(model, scopes, {{marker}}));
        std::ranges::copy_if(model.nodes.ids(), std::back_inserter(nodes),
                             [&](NodeId id) { return resolved.deviceOf(id) == Device::Cpu; });
    }
    std::vector<Pin> pins;
    for (const NodeId id : nodes) {
        const Node& node = model.nodes[id];
        if (node.name.empty())
            ++nameless;
        else
            pins.push_back({.device = pin.device,
                            .op = escapeRegex(node.op),
                            .name = escapeRegex(node.name),
                            .quantizes = pin.quantizes});
    }
    return pins;
}

/// One rule a line, so that a large file can be searched and edited.
std::string dumpByRule(Json json, const char* key) {
    std::vector<std::string> rules;
    for (const Json& rule : json[key])
        rules.push_back("    " + dumpJson(rule));
    json.erase(key);
    std::string text = "{\n";
    for (const auto& [name, value] : json.items())
        text += formatted("  {}: {},\n", dumpJson(name), dumpJson(value));
    return text + formatted("  \"{}\": [\n{}\n  ]\n}}\n", key, join(rules, ",\n"));
}

} // namespace

Result<LoadedPins> loadPins(const std::filesystem::path& path, const Model& model, const ScopeTree& scopes) {
    HS_ASSIGN(const std::string bytes, readWholeFile(path));
    return within("cannot read " + path.string(), parse(decodeText(bytes), model, scopes));
}

bool looksLikePlacement(std::string_view start) {
    return std::ranges::any_of(
        std::array{"halfscope-placement", "nnpa_ops_config", "device_placement", "compile_options"},
        [&](const char* key) { return start.find(formatted("\"{}\"", key)) != std::string_view::npos; });
}

Result<std::vector<std::string>> savePins(const PinList& pins, PlacementFormat format, const Model& model,
                                          const ScopeTree& scopes, const std::filesystem::path& path) {
    HS_TRY(model.file->refuseAsOutput(path));
    std::vector<std::string> notices;
    Json json = ownFormat.header();
    if (format == PlacementFormat::Own) {
        json["model"] = {{"name", model.file->path().filename().string()}, {"fingerprint", model.fingerprint}};
        writePins(pins, json);
    } else {
        json = pins.otherSettings.empty() ? Json::object() : Json::parse(pins.otherSettings, nullptr, false);
        Json& entries = json[listKeyOf(format)] = Json::array();
        std::size_t nameless = 0;
        for (const Pin& pin : pins.rules) {
            HS_ASSIGN(const std::vector<Pin> spelled, spellOut(pin, format, model, scopes, nameless));
            for (const Pin& each : spelled)
                entries.push_back(mlirEntry(each, format));
        }
        notices.emplace_back(nnpaNotice);
        if (nameless > 0)
            notices.push_back(formatted("onnx-mlir cannot address a node with no name, so the file leaves out {}",
                                        countOf(nameless, "node")));
        if (format == PlacementFormat::OldMlir &&
            std::ranges::any_of(pins.rules, [](const Pin& pin) { return pin.quantizes.has_value(); }))
            notices.emplace_back("the old format has no place for 'quantize', so that is left out");
    }
    HS_TRY(writeWholeFile(path, dumpByRule(std::move(json), listKeyOf(format))));
    return notices;
}

PinList pinsOf(const Model& model, const Placement& placement) {
    PinList list;
    for (const NodeId id : model.nodes.ids())
        if (const Site site = placement.sites[id]; isOnCpu(site) || isOnCuda(site))
            list.rules.push_back({isOnCpu(site) ? Device::Cpu : Device::Cuda, escapeRegex(model.nodes[id].op),
                                  escapeRegex(model.nodes[id].id)});
    return list;
}

void writePins(const PinList& pins, Json& json) {
    constexpr std::array<const char*, 3> devices{"auto", "cpu", "cuda"};
    Json entries = Json::array();
    for (const Pin& pin : pins.rules) {
        Json entry{{"device", devices[static_cast<std::size_t>(pin.device)]}};
        for (const auto& [key, text] : {std::pair(pin.isMlirOp ? "node_type" : "op", &pin.op),
                                        std::pair("name", &pin.name), std::pair("scope", &pin.scope)})
            if (!text->empty())
                entry[key] = *text;
        writeMlirExtras(pin, entry, entry);
        entries.push_back(std::move(entry));
    }
    json[listKeyOf(PlacementFormat::Own)] = std::move(entries);
    if (!pins.otherSettings.empty())
        json["onnx_mlir"] = Json::parse(pins.otherSettings, nullptr, false);
}

Result<PinList> readPins(const Json& json) {
    return readList(json, PlacementFormat::Own);
}

} // namespace halfscope
