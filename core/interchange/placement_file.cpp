#include "core/interchange/placement_file.h"

#include "core/base/regex_text.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/convert/rule_json.h"
#include "core/model/model_file.h"

#include <sstream>

namespace halfscope {

namespace {

constexpr SavedFormat ownFormat{"halfscope-placement", "placement file", 1};
/// The key that holds the rules, in the order of PlacementFormat.
constexpr std::array<const char*, 3> listKeys{"pins", "nnpa_ops_config", "device_placement"};
constexpr std::string_view nnpaNotice =
    "onnx-mlir's 'nnpa' stands for the accelerator here; legality is judged for CUDA or WebGPU, not for NNPA";

const char* listKeyOf(PlacementFormat format) {
    return listKeys[static_cast<std::size_t>(format)];
}

/// The keys that onnx-mlir's "match" and "rewrite" share with our own rules.
constexpr std::array conditionKeys{"inputs", "outputs"};
constexpr const char* quantizeKey = "quantize";

Result<Pin> pinFromMlir(const Json& entry, PlacementFormat format) {
    const bool isNested = format == PlacementFormat::Mlir;
    if (!entry.is_object() || (isNested && !entry.contains("/pattern/match"_json_pointer)))
        return fail("expected an object{}", isNested ? " with 'pattern' and 'match'" : "");
    const Json& match = isNested ? entry["pattern"]["match"] : entry;
    const Json rewrite = isNested ? entry["pattern"].value("rewrite", Json::object()) : entry;
    if (!match.is_object() || !rewrite.is_object())
        return fail("'match' and 'rewrite' must be objects");
    if (!match.contains("node_type") || match["node_type"] == Json(""))
        return fail("'node_type' is missing");
    Json own{{"device", rewrite.value("device", Json(""))},
             {"node_type", match["node_type"]},
             {"name", match.value("onnx_node_name", Json(""))}};
    for (const char* key : conditionKeys)
        if (match.contains(key))
            own[key] = match[key];
    if (rewrite.contains(quantizeKey))
        own[quantizeKey] = rewrite[quantizeKey];
    return pinFromJson(own);
}

Result<PinList> readMlirList(Json json, PlacementFormat format, const PlaceOfRule& placeOf) {
    const Json& entries = json[listKeyOf(format)];
    if (!entries.is_array())
        return fail("'{}' must be a list", listKeyOf(format));
    PinList list;
    for (const Json& entry : entries) {
        const Result<Pin> pin = pinFromMlir(entry, format);
        if (!pin)
            return Failure(pin.error().within(placeOf(list.rules.size())));
        list.rules.push_back(*pin);
    }
    json.erase(listKeyOf(format));
    list.otherSettings = json.empty() ? "" : dumpJson(json);
    return list;
}

/// The line on which an item of the list under `key` starts. The text must be valid JSON.
std::size_t lineOfItem(const std::string& text, std::string_view key, std::size_t index) {
    using Event = Json::parse_event_t;
    std::istringstream stream(text);
    bool isInList = false;
    std::vector<std::streamoff> starts;
    std::ignore = Json::parse(stream, [&](int depth, Event event, const Json& json) {
        if (depth == 1 && event == Event::key)
            isInList = json.get_ref<const std::string&>() == key;
        if (depth == 2 && isInList && event != Event::object_end && event != Event::array_end)
            starts.push_back(stream.tellg());
        return depth < 2;
    });
    return 1 + std::count(text.begin(), text.begin() + (index < starts.size() ? starts[index] - 1 : 0), '\n');
}

PlacementFormat formatOf(const Json& json) {
    if (json.contains("format") && json["format"] == Json(ownFormat.tag))
        return PlacementFormat::Own;
    for (const PlacementFormat format : {PlacementFormat::Mlir, PlacementFormat::OldMlir})
        if (json.contains(listKeyOf(format)))
            return format;
    return PlacementFormat::Own;
}

Result<LoadedPins> parse(const std::string& text, const Model& model, const ScopeTree& scopes) {
    HS_ASSIGN(const Json json, parseJson(text));
    const PlacementFormat format = formatOf(json);
    const PlaceOfRule placeOf = [&](std::size_t index) {
        return formatted("line {}, {}", lineOfItem(text, listKeyOf(format), index), numberedRule(index));
    };
    const auto readOwn = [&](const Json& own) -> Result<PinList> {
        HS_TRY(checkKeys(own, "a placement file", {"format", "version", "model", "pins", "onnx_mlir"}));
        HS_TRY(checkKeysAt(own, "model", {"name", "fingerprint"}));
        return readPins(own, placeOf);
    };
    HS_ASSIGN(const PinList list,
              format == PlacementFormat::Own ? ownFormat.read(text, readOwn) : readMlirList(json, format, placeOf));
    HS_ASSIGN(const ResolvedPins resolved, resolvePins(model, scopes, list, placeOf));

    LoadedPins loaded{list};
    if (format != PlacementFormat::Own)
        loaded.notices.emplace_back(nnpaNotice);
    else if (json.value("/model/fingerprint"_json_pointer, Json(model.fingerprint)) != model.fingerprint)
        loaded.notices.emplace_back("the placement file was made for a different model");
    if (const std::vector<std::size_t>& idle = resolved.idleRules; !idle.empty())
        loaded.notices.push_back(formatted("no node matches {} of its {}; the first is rule {}, for {}",
                                           formatCount(idle.size()), countOf(list.rules.size(), "rule"),
                                           idle.front() + 1, describe(list.rules[idle.front()])));
    return loaded;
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
    const Json own = pinToJson(pin);
    for (const char* key : conditionKeys)
        if (own.contains(key))
            match[key] = own[key];
    if (pin.quantizes)
        rewrite[quantizeKey] = *pin.quantizes;
    return {{"pattern", {{"match", match}, {"rewrite", rewrite}}}};
}

/// onnx-mlir knows nodes only by name, and the old format has no conditions on tensors.
std::vector<Pin> spellOut(const Pin& pin, const std::vector<NodeId>& matched, PlacementFormat format,
                          const Model& model, std::size_t& nameless) {
    const auto byId = model.nodeById.find(literalOf(pin.name).value_or(""));
    const bool usesId = byId != model.nodeById.end() && model.nodes[byId->second].name != byId->first;
    if (pin.scope.empty() && !usesId &&
        (format == PlacementFormat::Mlir || (pin.inputs.empty() && pin.outputs.empty())))
        return {pin};
    std::vector<NodeId> nodes = usesId ? std::vector{byId->second} : matched;
    for (std::size_t index = 0; !usesId && index < nodes.size(); ++index) // Bodies follow their owner.
        for (const GraphId body : model.nodes[nodes[index]].bodies)
            std::ranges::copy_if(model.graphs[body].nodes, std::back_inserter(nodes),
                                 [&](NodeId inner) { return !std::ranges::binary_search(matched, inner); });
    std::ranges::sort(nodes);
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
    HS_ASSIGN(const std::string text, readText(path));
    return within("cannot read " + path.string(), parse(text, model, scopes));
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
        auto matches = matchPins(model, scopes, pins.rules);
        for (std::size_t index = 0; index < matches.size(); ++index) {
            HS_ASSIGN(const std::vector<NodeId> matched, std::move(matches[index]));
            for (const Pin& each : spellOut(pins.rules[index], matched, format, model, nameless))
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

} // namespace halfscope
