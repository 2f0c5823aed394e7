#include "core/compare/parting.h"

#include "core/base/brief_text.h"
#include "core/base/saved_json.h"
#include "core/model/half_format.h"

namespace halfscope {
namespace {

/// A body runs before its owner's outputs are made.
NodeId firstToPart(const Model& model, GraphId graph, const Verdict& verdict, double limit) {
    for (const NodeId node : model.graphs[graph].nodes) {
        for (const GraphId body : model.nodes[node].bodies)
            if (const NodeId inside = firstToPart(model, body, verdict, limit); inside != none<NodeId>)
                return inside;
        if (verdict.nodes[node].error > limit || node == verdict.firstNonFiniteInOriginal)
            return node;
    }
    return none<NodeId>;
}

} // namespace

double usualPartingLimit(const Difference& difference) {
    constexpr double limitOfFloat32 = 1e-3;
    const auto holdsHalf = [](const Model& model) {
        return std::ranges::any_of(model.values, [](const Value& value) { return isHalf(value.type.element); });
    };
    return holdsHalf(*difference.first) || holdsHalf(*difference.second) ? Verdict::usualLimit : limitOfFloat32;
}

Parting findParting(const Model& first, const Verdict& verdict, double limit) {
    constexpr std::size_t mostGrowing = 5;
    Parting parting{.node = firstToPart(first, mainGraph, verdict, limit), .growing = verdict.worstNodes(mostGrowing)};

    std::string outputs = formatted("The outputs differ by up to {}.", formatError(verdict.maxError()));
    if (!verdict.mismatch().empty())
        outputs = formatted("An output cannot be measured: {}.", verdict.mismatch());
    else if (!std::isfinite(verdict.maxError()))
        outputs = "An output is not finite.";
    else if (verdict.maxError() == 0)
        outputs = "The outputs are equal.";

    if (parting.node == none<NodeId>) {
        parting.summary =
            formatted("{} {}",
                      verdict.maxError() <= limit ? formatted("The values stay within {} of each other.", limit)
                                                  : "The values part, but at no float tensor that both models have.",
                      outputs);
        return parting;
    }
    const float error = verdict.nodes[parting.node].error;
    const bool isFinite = std::isfinite(error) && parting.node != verdict.firstNonFiniteInOriginal;
    parting.summary =
        formatted("The values part at {}, {}. {}", asTrail(first.nodes[parting.node].id),
                  isFinite ? "by " + formatError(error) : "where the second model makes NaN or infinity", outputs);
    return parting;
}

Json partingToJson(const Difference& difference, const Verdict& verdict, const Parting& parting, double limit) {
    const auto describe = [&](NodeId node) {
        const NodeId other = difference.pairing.ofFirst.nodes[node];
        return Json{{"a", difference.first->nodes[node].id},
                    {"b", other == none<NodeId> ? Json() : Json(difference.second->nodes[other].id)},
                    {"error", verdict.nodes[node].isKnown() ? finiteOrNull(verdict.nodes[node].error) : Json()},
                    {"growth", finiteOrNull(verdict.nodes[node].growth)}};
    };
    Json json = verdictToJson(*difference.first, verdict);
    json.update({{"limit", limit},
                 {"summary", parting.summary},
                 {"part_at", parting.node == none<NodeId> ? Json() : describe(parting.node)},
                 {"growing", Json::array()}});
    std::ranges::transform(parting.growing, std::back_inserter(json["growing"]), describe);
    return json;
}

Result<Parting> readParting(const Model& first, std::string_view json) try {
    const Json values = Json::parse(json).at("values");
    const auto nodeOf = [&](const Json& entry) { return first.nodeById.at(entry.at("a").get<std::string>()); };
    Parting parting{.summary = values.at("summary")};
    if (!values.at("part_at").is_null())
        parting.node = nodeOf(values.at("part_at"));
    std::ranges::transform(values.at("growing"), std::back_inserter(parting.growing), nodeOf);
    return parting;
} catch (const std::exception&) {
    return fail("the result of the comparison cannot be read; the model may have changed on disk");
}

} // namespace halfscope
