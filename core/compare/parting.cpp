#include "core/compare/parting.h"

#include "core/base/brief_text.h"
#include "core/base/saved_json.h"
#include "core/model/half_format.h"
#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

/// Finds the nodes whose error is carried to an output that misses the limit. Elsewhere a large one is harmless: the
/// tensor may have another layout, or be a mask that became minus infinity.
class ErrorTracer {
public:
    ErrorTracer(const Model& model, const Verdict& verdict, double limit)
        : carries(model.nodes.size()), m_model(model), m_verdict(verdict), m_limit(limit),
          m_isCarried(model.values.size()) {
        for (const Verdict::Output& output : verdict.outputs)
            for (const ValueId id : model.graphs[mainGraph].outputs)
                if (output.maxError > limit && model.values[id].name == output.name)
                    m_isCarried[id] = true;
        traceBack(mainGraph);
    }

    IdVector<NodeId, bool> carries;

private:
    void traceBack(GraphId graph) {
        // On its way an error may be diluted, as by a residual sum, and then grow again.
        constexpr double mostDilution = 5;
        for (const NodeId id : m_model.graphs[graph].nodes | std::views::reverse) {
            const Node& node = m_model.nodes[id];
            const Verdict::NodeError& found = m_verdict.nodes[id];
            if (std::ranges::none_of(present(node.outputs), [&](ValueId output) { return m_isCarried[output]; }) ||
                readsOnlyShape(node) || (found.isKnown() && found.error <= m_limit / mostDilution))
                continue;
            carries[id] = true;
            for (const ValueId input : present(node.inputs))
                m_isCarried[input] = true;
            for (const GraphId body : node.bodies) {
                for (const ValueId output : m_model.graphs[body].outputs)
                    m_isCarried[output] = true;
                traceBack(body);
            }
        }
    }

    const Model& m_model;
    const Verdict& m_verdict;
    double m_limit;
    IdVector<ValueId, bool> m_isCarried;
};

/// A body runs before its owner's outputs are made.
NodeId firstToRun(const Model& model, GraphId graph, const std::function<bool(NodeId)>& isWanted) {
    for (const NodeId node : model.graphs[graph].nodes) {
        for (const GraphId body : model.nodes[node].bodies)
            if (const NodeId inside = firstToRun(model, body, isWanted); inside != none<NodeId>)
                return inside;
        if (isWanted(node))
            return node;
    }
    return none<NodeId>;
}

std::string describeOutputs(const Verdict& verdict) {
    if (!verdict.mismatch().empty())
        return formatted("An output cannot be measured: {}.", verdict.mismatch());
    if (!std::isfinite(verdict.maxError()))
        return "An output is not finite.";
    if (verdict.maxError() == 0)
        return "The outputs are equal.";
    return formatted("The outputs differ by up to {}.", formatError(verdict.maxError()));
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
    const auto isPastLimit = [&](NodeId node) {
        return verdict.nodes[node].error > limit || node == verdict.firstNonFiniteInOriginal;
    };
    const IdVector<NodeId, bool> carries = ErrorTracer(first, verdict, limit).carries;
    const NodeId firstPastLimit = firstToRun(first, mainGraph, isPastLimit);
    const bool outputsAgree = verdict.maxError() <= limit;
    Parting parting{.node =
                        firstToRun(first, mainGraph, [&](NodeId node) { return carries[node] && isPastLimit(node); }),
                    .growing = verdict.worstNodes(SIZE_MAX)};
    // An error in a few elements may escape the estimates on its way.
    if (parting.node == none<NodeId> && !outputsAgree)
        parting.node = firstPastLimit;
    constexpr std::size_t mostGrowing = 5;
    std::erase_if(parting.growing,
                  [&](NodeId node) { return isPastLimit(node) && !carries[node] && node != parting.node; });
    parting.growing.resize(std::min(mostGrowing, parting.growing.size()));

    std::string place = "The values part, but at no float tensor that both models have.";
    if (parting.node != none<NodeId>) {
        const float error = verdict.nodes[parting.node].error;
        const bool isFinite = std::isfinite(error) && parting.node != verdict.firstNonFiniteInOriginal;
        place = formatted("The values part at {}, {}.", asTrail(first.nodes[parting.node].id),
                          isFinite ? "by " + formatError(error) : "where the second model makes NaN or infinity");
    } else if (outputsAgree && firstPastLimit != none<NodeId>) {
        place = formatted("Some tensors differ by more than {}, first at {}, but that does not reach the outputs.",
                          limit, asTrail(first.nodes[firstPastLimit].id));
    } else if (outputsAgree) {
        place = formatted("The values stay within {} of each other.", limit);
    }
    parting.summary = place + " " + describeOutputs(verdict);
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
