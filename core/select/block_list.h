#pragma once

#include "core/base/result.h"
#include "core/hierarchy/scopes.h"

#include <map>
#include <optional>
#include <set>
#include <span>

namespace halfscope {

enum class Choice : std::uint8_t { Block, Allow };

/// What a rule names, from the weakest to the strongest.
enum class RuleKind : std::uint8_t { Op, Scope, Pattern, Node };

struct Rule {
    RuleKind kind = RuleKind::Node;
    std::string name; ///< An op type, a scope's path, a regular expression, or a node's id or name.

    auto operator<=>(const Rule&) const = default;
};

/// What the user asked for. Everything else is derived from it.
using BlockList = std::map<Rule, Choice>;

struct ResolvedRules {
    std::vector<Rule> rules;
    /// The index of the rule that decides each node, if one does.
    IdVector<NodeId, std::optional<std::pair<std::uint32_t, Choice>>> ofNode;

    [[nodiscard]] std::optional<Choice> choiceOf(NodeId node) const {
        const auto& setting = ofNode[node];
        return setting ? std::optional(setting->second) : std::nullopt;
    }
    /// Null if no rule applies.
    [[nodiscard]] const Rule* ruleOf(NodeId node) const {
        const auto& setting = ofNode[node];
        return setting ? &rules[setting->first] : nullptr;
    }
};

/// The nodes that a rule names. If there are none, the error suggests near names.
Result<std::vector<NodeId>> matchRule(const Model& model, const ScopeTree& scopes, const Rule& rule);

/// The same, without the search for near names.
bool matchesAnything(const Model& model, const ScopeTree& scopes, const Rule& rule);

/// The nodes that each rule names, which may be none. A long list takes one pass over the model.
std::vector<Result<std::vector<NodeId>>> matchRules(const Model& model, const ScopeTree& scopes,
                                                    std::span<const Rule> rules);

/// Those that match nothing.
std::set<Rule> idleRulesOf(const Model& model, const ScopeTree& scopes, const BlockList& list);

/// Among scopes the innermost wins, and among patterns one that allows. A rule for the owner of bodies reaches into
/// them, as a scope does.
Result<ResolvedRules> resolveRules(const Model& model, const ScopeTree& scopes, const BlockList& list);

struct LoadedBlockList {
    BlockList rules;
    std::vector<std::string> notices;
};

/// Drops the rules that match nothing in a model that they were not made for, and says what is left.
Result<LoadedBlockList> adoptRules(BlockList rules, std::string_view origin, const Model& model,
                                   const ScopeTree& scopes);

/// "--block-node", "--allow-regex".
std::string flagOf(RuleKind kind, Choice choice);
/// "node", "regex".
std::string_view flagSuffixOf(RuleKind kind);

/// "node", "scope", "pattern" or "op type".
std::string_view nounOf(RuleKind kind);

} // namespace halfscope
