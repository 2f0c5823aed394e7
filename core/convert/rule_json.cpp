#include "core/convert/rule_json.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"

namespace halfscope {
namespace {

constexpr std::array<std::pair<Choice, const char*>, 2> choiceKeys{
    {{Choice::Block, "block"}, {Choice::Allow, "allow"}}};
constexpr std::array<std::pair<RuleKind, const char*>, 4> kindKeys{
    {{RuleKind::Node, "nodes"}, {RuleKind::Scope, "scopes"}, {RuleKind::Pattern, "patterns"}, {RuleKind::Op, "ops"}}};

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
    if (name != "cpu" && name != "cuda" && name != "webgpu" && name != "nnpa")
        return fail("'{}' is no device; use cpu, cuda, webgpu, nnpa or auto", printable(given));
    return name == "cpu" ? Device::Cpu : Device::Gpu;
}

} // namespace

void writeRules(const BlockList& list, Json& json) {
    for (const auto& [choice, choiceKey] : choiceKeys) {
        for (const auto& [kind, kindKey] : kindKeys) {
            Json& names = json[choiceKey][kindKey] = Json::array();
            for (const auto& [rule, chosen] : list)
                if (chosen == choice && rule.kind == kind)
                    names.push_back(rule.name);
        }
    }
}

Result<BlockList> readRules(const Json& json) {
    BlockList rules;
    for (const auto& [choice, choiceKey] : choiceKeys) {
        HS_TRY(checkKeysAt(json, choiceKey, {"nodes", "scopes", "patterns", "ops"}));
        for (const auto& [kind, kindKey] : kindKeys)
            for (const std::string& name :
                 json.value(choiceKey, Json::object()).value(kindKey, std::vector<std::string>()))
                rules[{kind, name}] = choice;
    }
    return rules;
}

Json pinToJson(const Pin& pin) {
    constexpr std::array<const char*, 3> devices{"auto", "cpu", "cuda"};
    Json entry{{"device", devices.at(static_cast<std::size_t>(pin.device))}};
    for (const auto& [key, text] : {std::pair(pin.isMlirOp ? "node_type" : "op", &pin.op), std::pair("name", &pin.name),
                                    std::pair("scope", &pin.scope)})
        if (!text->empty())
            entry[key] = *text;
    for (const auto& [key, conditions] : {std::pair("inputs", &pin.inputs), std::pair("outputs", &pin.outputs)})
        if (!conditions->empty())
            entry[key] = Json::parse(*conditions, nullptr, false);
    if (pin.quantizes)
        entry["quantize"] = *pin.quantizes;
    return entry;
}

Result<Pin> pinFromJson(const Json& entry) {
    if (!entry.is_object())
        return fail("expected an object");
    HS_TRY(checkKeys(entry, "a rule",
                     {"device", "op", "name", "scope", "node_type", "inputs", "outputs", "quantize", "reason"}));
    if (!entry.contains("device"))
        return fail("'device' is missing; use cpu, cuda or auto");
    Pin pin{.isMlirOp = entry.contains("node_type")};
    HS_ASSIGN(pin.device, deviceAt(entry));
    HS_ASSIGN(pin.op, textAt(entry, pin.isMlirOp ? "node_type" : "op"));
    HS_ASSIGN(pin.name, textAt(entry, "name"));
    HS_ASSIGN(pin.scope, textAt(entry, "scope"));
    pin.inputs = entry.contains("inputs") ? dumpJson(entry["inputs"]) : "";
    pin.outputs = entry.contains("outputs") ? dumpJson(entry["outputs"]) : "";
    if (!entry.contains("quantize"))
        return pin;
    if (!entry["quantize"].is_boolean())
        return fail("'quantize' must be true or false");
    pin.quantizes = entry["quantize"].get<bool>();
    return pin;
}

void writePins(const PinList& pins, Json& json) {
    Json& entries = json["pins"] = Json::array();
    for (const Pin& pin : pins.rules)
        entries.push_back(pinToJson(pin));
    if (!pins.otherSettings.empty())
        json["onnx_mlir"] = Json::parse(pins.otherSettings, nullptr, false);
}

Result<PinList> readPins(const Json& json, const PlaceOfRule& placeOf) {
    const Json entries = json.value("pins", Json::array());
    if (!entries.is_array())
        return fail("'pins' must be a list");
    PinList list;
    for (const Json& entry : entries) {
        const Result<Pin> pin = pinFromJson(entry);
        if (!pin)
            return Failure(pin.error().within(placeOf(list.rules.size())));
        list.rules.push_back(*pin);
    }
    if (const Json others = json.value("onnx_mlir", Json()); others.is_object() && !others.empty())
        list.otherSettings = dumpJson(others);
    return list;
}

} // namespace halfscope
