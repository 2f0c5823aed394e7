#include "core/select/pins.h"

#include "core/base/regex_text.h"
#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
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

class PinMatcher {
public:
    PinMatcher(const Model& model, const ScopeTree& scopes) : m_model(model), m_scopes(scopes) {
        for (const NodeId id : model.nodes.ids())
            if (const Node& node = model.nodes[id]; !node.name.empty() && node.name != node.id)
                m_byName.emplace(node.name, id);
    }

    [[nodiscard]] Result<std::vector<NodeId>> match(const Pin& pin) const {
        HS_ASSIGN(std::vector<NodeId> nodes, named(pin.name));
        HS_ASSIGN(const WholeMatch isOp, WholeMatch::of(pin.op));
        HS_ASSIGN(const auto inputs, within("inputs", TensorConditions::parse(pin.inputs)));
        HS_ASSIGN(const auto outputs, within("outputs", TensorConditions::parse(pin.outputs)));
        const ScopeId scope = pin.scope.empty() ? rootScope : m_scopes.find(pin.scope);
        std::erase_if(nodes, [&](NodeId id) {
            const Node& node = m_model.nodes[id];
            return scope == none<ScopeId> || m_scopes.commonAncestor(scope, m_scopes.scopeOf[id]) != scope ||
                   !isOp((pin.isMlirOp ? "onnx." : "") + std::string(node.op)) ||
                   !inputs.holdFor(m_model, node.inputs) || !outputs.holdFor(m_model, node.outputs);
        });
        return nodes;
    }

private:
    [[nodiscard]] Result<std::vector<NodeId>> named(const std::string& pattern) const {
        const std::optional<std::string> literal = literalOf(pattern);
        const std::string& text = literal ? *literal : pattern;
        if (const auto found = m_model.nodeById.find(text); found != m_model.nodeById.end())
            return std::vector{found->second};
        std::vector<NodeId> nodes;
        for (auto [bearer, end] = m_byName.equal_range(text); bearer != end; ++bearer)
            nodes.push_back(bearer->second);
        if (!nodes.empty() || (literal && !pattern.empty()))
            return nodes;
        HS_ASSIGN(const WholeMatch matches, WholeMatch::of(pattern));
        std::ranges::copy_if(m_model.nodes.ids(), std::back_inserter(nodes), [&](NodeId id) {
            const Node& node = m_model.nodes[id];
            return matches(node.id) || (!node.name.empty() && node.name != node.id && matches(node.name));
        });
        return nodes;
    }

    const Model& m_model;
    const ScopeTree& m_scopes;
    std::unordered_multimap<std::string_view, NodeId> m_byName;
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

Result<ResolvedPins> resolvePins(const Model& model, const ScopeTree& scopes, const PinList& list,
                                 const PlaceOfRule& placeOf) {
    ResolvedPins resolved;
    if (list.rules.empty() && !findMetadata(model.file->proto(), layerSettingKey))
        return resolved;
    const PinMatcher matcher(model, scopes);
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
