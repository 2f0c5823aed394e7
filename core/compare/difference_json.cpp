#include "core/compare/difference_json.h"

#include "core/base/saved_json.h"

namespace halfscope {
namespace {

Json detailsToJson(const std::vector<Detail>& details) {
    Json list = Json::array();
    for (const Detail& detail : details)
        list.push_back({{"change", keyOf(detail.change)}, {"what", detail.what}, {"text", detail.text}});
    return list;
}

template <typename Id, typename Parts>
Json differingToJson(const Differing<Id>& found, const Parts& ofFirst, const Parts& ofSecond) {
    const std::optional<Change> change = found.change();
    const std::string_view unchanged = found.isComplete ? "same" : "not compared";
    return {{"a", found.first == none<Id> ? Json() : Json(ofFirst[found.first].id)},
            {"b", found.second == none<Id> ? Json() : Json(ofSecond[found.second].id)},
            {"change", change ? keyOf(*change) : unchanged},
            {"details", detailsToJson(found.details)}};
}

} // namespace

Json differenceToJson(const Difference& difference, std::span<const ChangeGroup> groups) {
    const Model& first = *difference.first;
    const Model& second = *difference.second;
    const std::optional<bool> differs = difference.differs();
    Json json{{"same", differs ? Json(!*differs) : Json()},
              {"summary", summarize(difference)},
              {"renamed_nodes", difference.renamedNodes},
              {"not_compared", difference.notCompared},
              {"model", detailsToJson(difference.ofModel)},
              {"groups", Json::array()},
              {"nodes", Json::array()},
              {"weights", Json::array()}};
    for (const Change change : allChanges)
        json["counts"][keyOf(change)] = difference.count(change);
    for (const ChangeGroup& group : groups)
        json["groups"].push_back({{"change", group.key()},
                                  {"count", group.count},
                                  {"replacements", group.replacements},
                                  {"what", group.what},
                                  {"where", group.place}});
    for (const NodeDifference& node : difference.nodes) {
        Json entry = differingToJson(node, first.nodes, second.nodes);
        entry["op"] = node.first == none<NodeId> ? second.nodes[node.second].op : first.nodes[node.first].op;
        json["nodes"].push_back(std::move(entry));
    }
    for (const WeightDifference& weight : difference.weights)
        json["weights"].push_back(differingToJson(weight, first.values, second.values));
    return json;
}

} // namespace halfscope
