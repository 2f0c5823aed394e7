#include "core/select/pins.h"

#include "core/base/regex_text.h"
#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/select/name_patterns.h"
#include "core/select/tensor_conditions.h"

#include <onnx/onnx_pb.h>
#include <re2/re2.h>

#include <set>

namespace halfscope {

namespace {

/// Matches whole texts. Saved placements hold a rule for each node, so plain names are not compiled.
class WholeMatch {
public:
    static Result<WholeMatch> of(const std::string& pattern) {
        WholeMatch match;
        match.m_literal = literalOf(pattern);
        if (!match.m_literal)
            match.m_regex = std::make_shared<RE2>(pattern, RE2::Quiet);
        if (match.m_regex && !match.m_regex->ok())
            return fail("'{}' is not a valid regular expression: {}", printable(pattern), match.m_regex->error());
        return match;
    }

    bool operator()(std::string_view text) const {
        return m_literal ? m_literal->empty() || text == *m_literal : RE2::FullMatch(text, *m_regex);
    }

private:
    std::optional<std::string> m_literal;
    std::shared_ptr<const RE2> m_regex;
};

/// Looks up the nodes for all the names and scopes of a list at once. Each pin then sifts the fewest that it can.
class PinMatcher {
public:
    PinMatcher(const Model& model, const ScopeTree& scopes, std::span<const Pin> pins) : m_model(model) {
        for (const NodeId id : model.nodes.ids())
            m_ofOp[model.nodes[id].op].push_back(id);
        findNames(pins);
        std::vector<Rule> rules;
        for (const Pin& pin : pins)
            if (!pin.scope.empty())
                rules.push_back({RuleKind::Scope, pin.scope});
        sortUnique(rules);
        std::vector<Matches> matches = matchRules(model, scopes, rules);
        for (std::size_t index = 0; index < rules.size(); ++index)
            m_inScope[rules[index].name] = std::move(*matches[index]);
    }

    [[nodiscard]] Matches match(const Pin& pin) const {
        std::vector<const std::vector<NodeId>*> lists;
        if (!pin.name.empty()) {
            const Matches& named = m_named.at(pin.name);
            if (!named)
                return named;
            lists.push_back(&*named);
        }
        if (!pin.scope.empty())
            lists.push_back(&m_inScope.at(pin.scope));
        HS_ASSIGN(const WholeMatch opPattern, WholeMatch::of(pin.op));
        HS_ASSIGN(const auto inputs, within("inputs", TensorConditions::parse(pin.inputs)));
        HS_ASSIGN(const auto outputs, within("outputs", TensorConditions::parse(pin.outputs)));
        const auto isOp = [&](std::string_view op) {
            return opPattern((pin.isMlirOp ? "onnx." : "") + std::string(op));
        };

        std::vector<NodeId> nodes;
        if (lists.empty()) {
            for (const auto& [op, ofOp] : m_ofOp)
                if (isOp(op))
                    nodes.insert(nodes.end(), ofOp.begin(), ofOp.end());
            std::ranges::sort(nodes);
        } else {
            nodes = *std::ranges::min(lists, {}, &std::vector<NodeId>::size);
        }
        std::erase_if(nodes, [&](NodeId id) {
            const Node& node = m_model.nodes[id];
            return !std::ranges::all_of(lists,
                                        [&](const auto* list) { return std::ranges::binary_search(*list, id); }) ||
                   !isOp(node.op) || !inputs.holdFor(m_model, node.inputs) || !outputs.holdFor(m_model, node.outputs);
        });
        return nodes;
    }

private:
    void findNames(std::span<const Pin> pins) {
        std::unordered_map<std::string_view, std::vector<NodeId>> bearers;
        for (const NodeId id : m_model.nodes.ids())
            if (const Node& node = m_model.nodes[id]; node.name != node.id)
                bearers[node.name].push_back(id);
        std::vector<std::string_view> patterns;
        for (const Pin& pin : pins) {
            const auto [entry, isNew] = m_named.try_emplace(pin.name);
            if (!isNew || pin.name.empty())
                continue;
            const std::optional<std::string> literal = literalOf(pin.name);
            const std::string& text = literal ? *literal : pin.name;
            if (const auto byId = m_model.nodeById.find(text); byId != m_model.nodeById.end())
                entry->second->push_back(byId->second);
            else if (const auto byName = bearers.find(text); byName != bearers.end())
                entry->second = byName->second;
            else if (!literal)
                patterns.emplace_back(pin.name);
        }
        std::vector<Matches> matches = matchPatterns(m_model, patterns, PatternSpan::Whole);
        for (std::size_t index = 0; index < patterns.size(); ++index)
            m_named[patterns[index]] = std::move(matches[index]);
    }

    const Model& m_model;
    std::unordered_map<std::string_view, std::vector<NodeId>> m_ofOp;
    std::unordered_map<std::string_view, Matches> m_named;
    std::unordered_map<std::string, std::vector<NodeId>> m_inScope;
};

auto conditionsOf(const Pin& pin) {
    return std::tie(pin.op, pin.name, pin.scope, pin.inputs, pin.outputs);
}

} // namespace

std::optional<Device> annotatedDevice(const Node& node) {
    for (const auto& entry : node.proto->metadata_props())
        for (const Device device : {Device::Cpu, Device::Gpu})
            if (entry.key() == layerAnnotationKey && entry.value() == annotationOf(device))
                return device;
    return {};
}

std::string numberedRule(std::size_t index) {
    return formatted("rule {}", index + 1);
}

std::vector<Matches> matchPins(const Model& model, const ScopeTree& scopes, std::span<const Pin> pins) {
    const PinMatcher matcher(model, scopes, pins);
    std::vector<Matches> matches;
    for (const Pin& pin : pins)
        matches.push_back(matcher.match(pin));
    return matches;
}

Result<ResolvedPins> resolvePins(const Model& model, const ScopeTree& scopes, const PinList& list,
                                 const PlaceOfRule& placeOf) {
    ResolvedPins resolved;
    if (list.rules.empty() && !findMetadata(model.file->proto(), layerSettingKey))
        return resolved;
    const PinMatcher matcher(model, scopes, list.rules);
    IdVector<NodeId, std::optional<Device>> decided(model.nodes.size());
    for (std::size_t index = 0; index < list.rules.size(); ++index) {
        const Result<std::vector<NodeId>> nodes = matcher.match(list.rules[index]);
        if (!nodes)
            return Failure(nodes.error().within(placeOf(index)));
        if (nodes->empty())
            resolved.idleRules.push_back(index);
        for (const NodeId node : *nodes)
            decided[node] = decided[node].value_or(list.rules[index].device);
    }
    for (const NodeId id : model.nodes.ids()) {
        const NodeId owner = model.graphs[model.nodes[id].graph].owner;
        const Device inherited = owner == none<NodeId> ? Device::Automatic : resolved.devices[owner];
        resolved.devices.add(decided[id].value_or(annotatedDevice(model.nodes[id]).value_or(inherited)));
    }
    return resolved;
}

Pin pinFor(const Rule& rule, Device device) {
    switch (rule.kind) {
    case RuleKind::Op: return {.device = device, .op = escapeRegex(rule.name)};
    case RuleKind::Scope: return {.device = device, .scope = rule.name};
    case RuleKind::Pattern: return {.device = device, .name = formatted(".*(?:{}).*", rule.name)};
    case RuleKind::Node: break;
    }
    return {.device = device, .name = escapeRegex(rule.name)};
}

PinList withPins(PinList list, const std::vector<Pin>& pins) {
    std::set<decltype(conditionsOf(Pin()))> replaced;
    for (const Pin& pin : pins)
        replaced.insert(conditionsOf(pin));
    std::erase_if(list.rules, [&](const Pin& pin) { return replaced.contains(conditionsOf(pin)); });
    list.rules.insert(list.rules.begin(), pins.begin(), pins.end());
    return list;
}

std::string describe(const Pin& pin) {
    std::vector<std::string> parts;
    for (const auto& [noun, pattern] : {std::pair("op type", &pin.op), std::pair("node", &pin.name)})
        if (!pattern->empty())
            parts.push_back(formatted("{} {}", noun, printable(literalOf(*pattern).value_or(*pattern))));
    if (!pin.scope.empty())
        parts.push_back("scope " + printable(pin.scope));
    if (!pin.inputs.empty() || !pin.outputs.empty())
        parts.emplace_back("certain tensors");
    return parts.empty() ? "all nodes" : join(parts, ", ");
}

} // namespace halfscope
