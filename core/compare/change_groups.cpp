#include "core/compare/change_groups.h"

#include "core/base/text.h"
#include "core/hierarchy/scopes.h"

#include <re2/re2.h>

namespace halfscope {
namespace {

/// "layers.*/mlp" for "layers.11/mlp".
std::string withoutLayerNumbers(std::string path) {
    static const RE2 number(R"((^|[._/])\d+\b)");
    RE2::GlobalReplace(&path, number, "\\1*");
    return path;
}

/// One thing that differs, and what decides which group it joins.
struct Sighting {
    Change change = Change::Changed;
    std::string key;
    std::string kind; ///< What it is counted as: an operator, or "weight". Empty for a part of the model's declaration.
    std::string what;
    std::string text;
    std::string place;
    NodeId inFirst = none<NodeId>;
    NodeId inSecond = none<NodeId>;
};

std::string describeKinds(const std::vector<const Sighting*>& sightings, bool countsOnlyKind) {
    constexpr std::size_t mostKinds = 3;
    std::map<std::string_view, std::size_t> counts;
    for (const Sighting* each : sightings)
        ++counts[each->kind];
    std::vector<std::pair<std::string_view, std::size_t>> sorted(counts.begin(), counts.end());
    // Constants only serve the others.
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const auto& each) { return each.first == "Constant" ? 0 : each.second; });
    std::vector<std::string> parts;
    for (const auto& [kind, count] : sorted | std::views::take(mostKinds)) {
        if (kind == "weight")
            parts.emplace_back(count == 1 ? "weight" : "weights");
        else
            parts.push_back(sorted.size() == 1 && !countsOnlyKind ? std::string(kind)
                                                                  : formatted("{} {}", formatCount(count), kind));
    }
    return join(parts, ", ") + (sorted.size() > mostKinds ? " and more" : "");
}

ChangeGroup merged(const std::vector<const Sighting*>& sightings) {
    const Sighting& first = *sightings.front();
    const auto allShare = [&](const auto& part) {
        const std::string wanted = std::invoke(part, first);
        return std::ranges::all_of(sightings, [&](const Sighting* each) { return std::invoke(part, *each) == wanted; });
    };
    const auto pattern = [](const Sighting& each) { return withoutLayerNumbers(each.place); };
    ChangeGroup group{.change = first.change};
    if (allShare(&Sighting::place))
        group.place = first.place;
    else if (allShare(pattern))
        group.place = pattern(first);

    constexpr std::size_t longestText = 48;
    std::string detail = first.what;
    if (!first.text.empty() && (first.kind.empty() || characterCount(first.text) <= longestText))
        detail = trimmed(formatted("{}{} {}", detail, allShare(&Sighting::text) ? "" : ", such as", first.text));
    group.isOfModel = first.kind.empty();
    std::vector<const Sighting*> alike;
    std::vector<const Sighting*> added;
    for (const Sighting* each : sightings)
        (each->change == first.change ? alike : added).push_back(each);
    group.count = alike.size();
    group.replacements = added.size();
    if (group.isOfModel)
        group.what = detail;
    else if (added.empty())
        group.what = describeKinds(alike, false) + (detail.empty() ? "" : ": " + detail);
    else
        group.what = formatted("{} → {}", describeKinds(alike, true), describeKinds(added, true));

    for (const Sighting* each : sightings) {
        if (each->place != first.place || (first.place.empty() && each != &first))
            continue;
        if (each->inFirst != none<NodeId>)
            group.inFirst.push_back(each->inFirst);
        if (each->inSecond != none<NodeId>)
            group.inSecond.push_back(each->inSecond);
    }
    return group;
}

class Grouper {
public:
    explicit Grouper(const Difference& difference)
        : m_first(*difference.first), m_second(*difference.second), m_firstScopes(findScopes(m_first)),
          m_secondScopes(findScopes(m_second)),
          m_isRestructured(difference.count(Change::Added) + difference.count(Change::Removed) >
                           difference.plannedCasts) {
        for (const Detail& detail : difference.ofModel)
            addOfModel(detail);
        for (const NodeDifference& node : difference.nodes)
            for (const Change change : allChanges)
                if (node.has(change))
                    addNode(node, *std::ranges::find(node.details, change, &Detail::change));
        for (const WeightDifference& weight : difference.weights)
            for (const Detail& detail : weight.details)
                addWeight(weight, detail);
    }

    [[nodiscard]] std::vector<ChangeGroup> groups() const {
        std::map<std::pair<Change, std::string_view>, std::size_t> indexOf;
        std::vector<std::vector<const Sighting*>> members;
        for (const Sighting& each : m_sightings) {
            const bool joinsRemoved = each.change == Change::Added && each.key.starts_with("nodes ");
            const auto [entry, isNew] =
                indexOf.try_emplace({joinsRemoved ? Change::Removed : each.change, each.key}, members.size());
            (isNew ? members.emplace_back() : members[entry->second]).push_back(&each);
        }
        std::vector<ChangeGroup> groups;
        for (const std::vector<const Sighting*>& some : members) {
            ChangeGroup& group = groups.emplace_back(merged(some));
            if (some.front()->key.starts_with("end ")) {
                group.endOfFirst = valueWithId(m_first, some.front()->place);
                group.endOfSecond = valueWithId(m_second, some.front()->place);
            }
        }
        return groups;
    }

private:
    static ValueId valueWithId(const Model& model, std::string_view id) {
        return model.valueById.contains(id) ? model.valueById.at(id) : none<ValueId>;
    }

    void addOfModel(const Detail& detail) {
        const std::size_t space = std::min(detail.what.find(' '), detail.what.size() - 1);
        const std::string noun = detail.what.substr(0, space);
        const std::string name = detail.what.substr(space + 1);
        Sighting sighting{.change = detail.change, .key = detail.what, .what = detail.what, .text = detail.text};
        if (noun == "metadata") {
            sighting = {.change = detail.change, .key = noun, .what = noun, .text = name};
        } else if (noun == "opset" && detail.change != Change::Changed) {
            sighting = {.change = detail.change, .key = noun, .what = noun, .text = name + " " + detail.text};
        } else if (noun == "input" || noun == "output") {
            sighting.key = formatted("end {} {}", noun, withoutLayerNumbers(name));
            sighting.what = "model " + noun;
            sighting.place = name;
        }
        m_sightings.push_back(std::move(sighting));
    }

    [[nodiscard]] const std::string& placeOf(NodeId inFirst, NodeId inSecond) const {
        if (inFirst == none<NodeId>)
            return m_secondScopes.scopes[inSecond == none<NodeId> ? rootScope : m_secondScopes.scopeOf[inSecond]].path;
        return m_firstScopes.scopes[m_firstScopes.scopeOf[inFirst]].path;
    }

    void addNode(const NodeDifference& found, const Detail& detail) {
        const Node& node = found.first == none<NodeId> ? m_second.nodes[found.second] : m_first.nodes[found.first];
        Sighting sighting{.change = detail.change,
                          .kind = printable(node.op),
                          .what = detail.what,
                          .text = detail.text,
                          .place = placeOf(found.first, found.second),
                          .inFirst = found.first,
                          .inSecond = found.second};
        if (detail.change == Change::Retyped) {
            sighting.what.clear();
            sighting.key = detail.text;
        } else if (detail.change == Change::Rescaled) {
            sighting.key = detail.what;
        } else if (m_isRestructured && detail.what.ends_with(" rewired")) {
            // That mostly follows from what was added and removed around them.
            sighting.key = sighting.what = "rewired";
            sighting.text.clear();
        } else if (detail.change == Change::Changed) {
            sighting.key = formatted("node {} {} {}", node.op, detail.what, withoutLayerNumbers(sighting.place));
        } else {
            sighting.key = node.is("Cast") ? "Cast" : "nodes " + withoutLayerNumbers(sighting.place);
        }
        m_sightings.push_back(std::move(sighting));
    }

    static NodeId readerOf(const Model& model, ValueId weight) {
        const bool isRead = weight != none<ValueId> && !model.values[weight].uses.empty();
        return isRead ? model.values[weight].uses.front().node : none<NodeId>;
    }

    void addWeight(const WeightDifference& weight, const Detail& detail) {
        const bool isRetyped = detail.change == Change::Retyped;
        m_sightings.push_back({.change = detail.change,
                               .key = "weights " + (isRetyped ? detail.text : detail.what),
                               .kind = "weight",
                               .what = isRetyped ? "" : detail.what,
                               .text = detail.text,
                               .place = weight.first == none<ValueId> ? m_second.values[weight.second].id
                                                                      : m_first.values[weight.first].id,
                               .inFirst = readerOf(m_first, weight.first),
                               .inSecond = readerOf(m_second, weight.second)});
    }

    const Model& m_first;
    const Model& m_second;
    ScopeTree m_firstScopes;
    ScopeTree m_secondScopes;
    bool m_isRestructured;
    std::vector<Sighting> m_sightings;
};

} // namespace

std::vector<ChangeGroup> groupChanges(const Difference& difference) {
    std::vector<ChangeGroup> groups = Grouper(difference).groups();
    if (difference.plannedCasts > 0)
        groups.push_back(
            {.change = Change::Added, .count = difference.plannedCasts, .what = "Cast, between the two precisions"});
    std::ranges::stable_sort(groups, {}, [](const ChangeGroup& group) {
        return std::pair(group.change, group.change == Change::Changed ? 0 : -static_cast<std::int64_t>(group.count));
    });
    return groups;
}

std::string summarize(const Difference& difference) {
    const std::string renamed = formatted("but for the names of {}", countOf(difference.renamedNodes, "node"));
    const std::optional<bool> differs = difference.differs();
    if (!differs)
        return "No difference was found, but not everything could be compared";
    if (!*differs)
        return difference.renamedNodes == 0 ? "The models are the same" : "The models are the same, " + renamed;

    std::vector<std::string> parts;
    for (const Change change : allChanges)
        if (const std::size_t count = difference.count(change); count > 0)
            parts.push_back(
                formatted("{} {}", parts.empty() ? countOf(count, "node") : formatCount(count), keyOf(change)));
    if (parts.empty())
        return "The models differ, though not in their nodes";
    const auto isSame = [](const NodeDifference& node) { return node.details.empty() && node.isComplete; };
    parts.push_back(formatCount(std::ranges::count_if(difference.nodes, isSame)) + " the same");
    return join(parts, ", ");
}

} // namespace halfscope
