#include "core/select/block_list.h"

#include "core/base/text.h"
#include "core/select/name_patterns.h"

namespace halfscope {
namespace {

/// The rules that name nodes by a plain text, so that each node can look up those that are for it.
class RuleIndex {
public:
    RuleIndex(const Model& model, const ScopeTree& scopes) : m_model(model), m_scopes(scopes) {}

    void add(const Rule& rule, std::vector<NodeId>& found) {
        if (rule.kind == RuleKind::Op)
            m_byOp.emplace(rule.name, &found);
        else if (rule.kind == RuleKind::Scope)
            m_byScope.emplace(m_scopes.find(rule.name), &found);
        else if (const auto node = m_model.nodeById.find(rule.name); node != m_model.nodeById.end())
            found.push_back(node->second);
        else
            m_byName.emplace(rule.name, &found);
    }

    void findNodes() const {
        if (m_byOp.empty() && m_byScope.empty() && m_byName.empty())
            return;
        for (const NodeId id : m_model.nodes.ids()) {
            const Node& node = m_model.nodes[id];
            offer(m_byName, node.name, id);
            offer(m_byOp, node.op, id);
            // An inlined node also answers to each call that it came from.
            for (CallId call = node.call; call != none<CallId>; call = m_model.calls[call].parent) {
                offer(m_byName, m_model.calls[call].name, id);
                offer(m_byOp, m_model.calls[call].function, id);
            }
            for (ScopeId scope = m_scopes.scopeOf[id]; scope != rootScope; scope = m_scopes.scopes[scope].parent)
                offer(m_byScope, scope, id);
        }
    }

private:
    template <typename Key>
    using Index = std::unordered_multimap<Key, std::vector<NodeId>*>;

    template <typename Key>
    static void offer(const Index<Key>& index, std::type_identity_t<Key> key, NodeId node) {
        for (auto [entry, end] = index.equal_range(key); entry != end; ++entry)
            if (std::vector<NodeId>& found = *entry->second; found.empty() || found.back() != node)
                found.push_back(node);
    }

    const Model& m_model;
    const ScopeTree& m_scopes;
    Index<std::string_view> m_byName;
    Index<std::string_view> m_byOp;
    Index<ScopeId> m_byScope;
};

std::vector<Rule> rulesIn(const BlockList& list) {
    return {std::views::keys(list).begin(), std::views::keys(list).end()};
}

std::string hintFor(const Model& model, const ScopeTree& scopes, const Rule& rule) {
    if (rule.kind == RuleKind::Node && scopes.find(rule.name) != none<ScopeId>)
        return " It is the name of a scope.";
    if (const auto value = model.valueById.find(rule.name);
        rule.kind == RuleKind::Node && value != model.valueById.end())
        if (const NodeId producer = model.values[value->second].producer; producer != none<NodeId>)
            return formatted(" It is a tensor. Did you mean its producer, '{}'?", model.nodes[producer].id);
    std::vector<std::string_view> candidates;
    if (rule.kind == RuleKind::Scope)
        for (const Scope& scope : scopes.scopes | std::views::drop(1))
            candidates.emplace_back(scope.path);
    else
        for (const Node& node : model.nodes)
            candidates.push_back(rule.kind == RuleKind::Op ? node.op : node.id);
    return suggestNear(rule.name, candidates);
}

Matches requireAny(const Model& model, const ScopeTree& scopes, const Rule& rule, Matches nodes) {
    if (nodes && nodes->empty())
        return fail("the {} '{}' matches nothing in this model.{}", nounOf(rule.kind), printable(rule.name),
                    hintFor(model, scopes, rule));
    return nodes;
}

} // namespace

std::vector<Matches> matchRules(const Model& model, const ScopeTree& scopes, std::span<const Rule> rules) {
    std::vector<Matches> matches(rules.size());
    RuleIndex index(model, scopes);
    std::vector<std::string_view> patterns;
    std::vector<std::size_t> placesOfPatterns;
    for (std::size_t place = 0; place < rules.size(); ++place) {
        const Rule& rule = rules[place];
        if (rule.name.empty()) {
            matches[place] = fail("the {} is empty", rule.kind == RuleKind::Node ? "node's name" : nounOf(rule.kind));
        } else if (rule.kind == RuleKind::Pattern) {
            patterns.emplace_back(rule.name);
            placesOfPatterns.push_back(place);
        } else {
            index.add(rule, *matches[place]);
        }
    }
    index.findNodes();
    std::vector<Matches> ofPatterns = matchPatterns(model, patterns, PatternSpan::Part);
    for (std::size_t number = 0; number < patterns.size(); ++number)
        matches[placesOfPatterns[number]] = std::move(ofPatterns[number]);
    return matches;
}

Matches matchRule(const Model& model, const ScopeTree& scopes, const Rule& rule) {
    return requireAny(model, scopes, rule, std::move(matchRules(model, scopes, {&rule, 1}).front()));
}

bool matchesAnything(const Model& model, const ScopeTree& scopes, const Rule& rule) {
    return idleRulesOf(model, scopes, {{rule, Choice::Block}}).empty();
}

std::set<Rule> idleRulesOf(const Model& model, const ScopeTree& scopes, const BlockList& list) {
    const std::vector<Rule> rules = rulesIn(list);
    const std::vector<Matches> matches = matchRules(model, scopes, rules);
    std::set<Rule> idle;
    for (std::size_t index = 0; index < rules.size(); ++index)
        if (!matches[index] || matches[index]->empty())
            idle.insert(rules[index]);
    return idle;
}

Result<ResolvedRules> resolveRules(const Model& model, const ScopeTree& scopes, const BlockList& list) {
    using Strength = std::tuple<RuleKind, int, Choice>;
    ResolvedRules resolved{.rules = rulesIn(list)};
    std::vector<Matches> matches = matchRules(model, scopes, resolved.rules);
    resolved.ofNode = decltype(resolved.ofNode)(model.nodes.size());
    IdVector<NodeId, Strength> strengths(model.nodes.size());
    const auto offer = [&](NodeId node, const Strength& strength, const std::pair<std::uint32_t, Choice>& setting) {
        if (!resolved.ofNode[node] || strength > strengths[node]) {
            resolved.ofNode[node] = setting;
            strengths[node] = strength;
        }
    };
    for (std::uint32_t index = 0; const auto& [rule, choice] : list) {
        HS_ASSIGN(const std::vector<NodeId> nodes, requireAny(model, scopes, rule, std::move(matches[index])));
        // An id is more exact than a name that several nodes share, or a call.
        const int exactness = rule.kind == RuleKind::Scope ? scopes.scopes[scopes.find(rule.name)].depth
                                                           : int{model.nodeById.contains(rule.name)};
        for (const NodeId node : nodes)
            offer(node, {rule.kind, rule.kind == RuleKind::Op ? 0 : exactness, choice}, {index, choice});
        ++index;
    }
    for (const NodeId node : model.nodes.ids()) {
        const NodeId owner = model.graphs[model.nodes[node].graph].owner;
        if (owner == none<NodeId>)
            continue;
        const auto& setting = resolved.ofNode[owner];
        if (const RuleKind kind = std::get<RuleKind>(strengths[owner]); setting && kind == RuleKind::Op)
            offer(node, {RuleKind::Op, -1, setting->second}, *setting);
        else if (setting)
            offer(node,
                  kind == RuleKind::Scope
                      ? strengths[owner]
                      : Strength{RuleKind::Scope, scopes.scopes[scopes.scopeOf[owner]].depth, setting->second},
                  *setting);
    }
    return resolved;
}

Result<LoadedBlockList> adoptRules(BlockList rules, std::string_view origin, const Model& model,
                                   const ScopeTree& scopes) {
    const std::size_t saved = rules.size();
    for (const Rule& idle : idleRulesOf(model, scopes, rules))
        rules.erase(idle);
    if (saved > 0 && rules.empty())
        return fail("the block list was made for another model ({}), and none of its rules matches this one",
                    printable(origin));
    const std::string notice = formatted("the block list was made for a different model ({}): {} of its {} still match",
                                         printable(origin), rules.size(), countOf(saved, "rule"));
    return LoadedBlockList{std::move(rules), {notice}};
}

std::string_view nounOf(RuleKind kind) {
    switch (kind) {
    case RuleKind::Op: return "op type";
    case RuleKind::Scope: return "scope";
    case RuleKind::Pattern: return "pattern";
    case RuleKind::Node: break;
    }
    return "node";
}

std::string_view flagSuffixOf(RuleKind kind) {
    constexpr std::array<std::string_view, 4> suffixes{"op", "scope", "regex", "node"};
    return suffixes[static_cast<std::size_t>(kind)];
}

std::string flagOf(RuleKind kind, Choice choice) {
    return formatted("--{}-{}", choice == Choice::Block ? "block" : "allow", flagSuffixOf(kind));
}

} // namespace halfscope
