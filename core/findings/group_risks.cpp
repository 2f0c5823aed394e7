#include "core/base/brief_text.h"
#include "core/base/text.h"
#include "core/findings/finders.h"
#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

/// The squares that a norm adds up, and what it makes of them until it takes the root.
IdVector<ValueId, bool> findNormSquares(const Model& model) {
    IdVector<ValueId, bool> isSquares(model.values.size());
    const auto isReduced = [&](const Use& use) { return has(model.nodes[use.node], Trait::Reduces); };
    for (const Node& node : model.nodes) {
        if (node.output(0) == none<ValueId>)
            continue;
        const bool squares = node.is("Pow") || (node.is("Mul") && node.input(0) == node.input(1));
        if (squares)
            isSquares[node.output(0)] = std::ranges::any_of(model.values[node.output(0)].uses, isReduced);
        else if (hasAny(node, {Trait::Reduces, Trait::Adds, Trait::Casts, Trait::MovesData}))
            isSquares[node.output(0)] =
                std::ranges::any_of(present(node.inputs), [&](ValueId input) { return isSquares[input]; });
    }
    return isSquares;
}

/// A node's risk, told in the source's ids.
struct Symptom {
    NodeId node;
    Risk risk;
    std::string_view op; ///< That of the node which has the risk, and which may be a fused one.
    bool isNorm = false;
};

std::vector<Symptom> gatherSymptoms(const Surveyed& surveyed) {
    const Plan& source = *surveyed.conversion.sourcePlan;
    const Plan& result = *surveyed.conversion.plan;
    const Lineage& lineage = surveyed.conversion.result->fromSource;
    const auto anchorOf = [&](NodeId node) { return node == none<NodeId> ? node : lineage.originOf(node).anchor; };
    const auto symptomOf = [](NodeId id, const Risk& risk, const Node& node) {
        return Symptom{id, risk, node.op, has(node, Trait::SkipNorm) || isAnyOf(node, {"Add", "LayerNormalization"})};
    };
    std::vector<Symptom> symptoms;
    for (const NodeId id : source.nodes.ids()) {
        const Node& node = source.model().nodes[id];
        // Each only hands on what another node has too.
        if (node.is("Constant") || !node.bodies.empty() || isIdleCast(source.model(), node))
            continue;
        Symptom symptom = symptomOf(id, source.risks.ofNode[id], node);
        for (const NodeId successor : surveyed.successors[id]) {
            const auto wasKnown = [&](NodeId member) { return source.risks.ofNode[member].blocks; };
            Risk risk = result.risks.ofNode[successor];
            const bool isWorse = risk.blocks || (symptom.risk.kind == RiskKind::None && risk.kind != RiskKind::None);
            if (!isWorse || anchorOf(successor) != id ||
                std::ranges::any_of(lineage.originOf(successor).members, wasKnown))
                continue;
            const std::vector<ValueId> values = lineage.sourcesOf(risk.value);
            risk.value = values.empty() ? none<ValueId> : values.front();
            risk.origin = anchorOf(risk.origin);
            risk.asker = anchorOf(risk.asker);
            symptom = symptomOf(id, risk, result.model().nodes[successor]);
        }
        if (symptom.risk.kind != RiskKind::None)
            symptoms.push_back(symptom);
    }
    return symptoms;
}

class RiskGrouper {
public:
    explicit RiskGrouper(const Surveyed& surveyed)
        : m_depth(surveyed.depth), m_plan(*surveyed.conversion.sourcePlan), m_model(m_plan.model()),
          m_isSquares(findNormSquares(m_model)) {}

    std::vector<Finding> group(const std::vector<Symptom>& symptoms) const {
        std::map<Key, std::vector<Symptom>> groups;
        for (const Symptom& symptom : symptoms)
            groups[classify(symptom)].push_back(symptom);
        // On its way past the limit, a tensor comes near it. That is no cause of its own.
        if (groups.contains({Finding::Cause::Stream, ""}))
            groups.erase({Finding::Cause::NearLimit, "stream"});
        if (groups.contains({Finding::Cause::NormSquares, ""}))
            groups.erase({Finding::Cause::NearLimit, "squares"});
        std::vector<Finding> findings;
        findings.reserve(groups.size());
        for (const auto& [key, members] : groups)
            findings.push_back(summarize(key, members));
        return findings;
    }

private:
    using Key = std::pair<Finding::Cause, std::string>;

    [[nodiscard]] bool isOnStream(ValueId value) const {
        if (value == none<ValueId> || !m_depth.ranges->find(value))
            return false;
        const ResidualStreams::Trace& trace = m_depth.streams.traces[value];
        const JoinId join = trace.products == 0 ? trace.join : trace.feeds;
        const Range* sum = join == none<JoinId> ? nullptr : m_depth.ranges->find(m_depth.streams.joins[join].sum);
        return sum && 2 * sum->peak() >= m_depth.ranges->find(value)->peak();
    }

    /// The same for a node's counterparts in other layers: its operator, in a module of the same name.
    [[nodiscard]] std::string roleOf(NodeId node) const {
        const ScopeTree& tree = m_plan.subject->scopes;
        std::string module = tree.scopes[tree.scopeOf[node]].name;
        std::erase_if(module, [](char letter) { return letter >= '0' && letter <= '9'; });
        return module + "/" + printable(m_model.nodes[node].op);
    }

    [[nodiscard]] std::string_view purposeOf(NodeId asker) const {
        if (asker == none<NodeId>)
            return "Whole numbers";
        switch (sensitivityOf(m_model.nodes[asker])) {
        case Sensitivity::Periodic: return "Angles";
        case Sensitivity::Locates: return "Coordinates";
        case Sensitivity::Sums:
        case Sensitivity::Centres:
        case Sensitivity::Product: return "Sums that cancel";
        case Sensitivity::Keeps:
        case Sensitivity::Resamples:
        case Sensitivity::Steps: return "Sizes and positions";
        default: return "Sensitive values";
        }
    }

    [[nodiscard]] Key classify(const Symptom& symptom) const {
        using enum Finding::Cause;
        const Risk& risk = symptom.risk;
        const bool isSquares = risk.value != none<ValueId> && m_isSquares[risk.value];
        switch (risk.kind) {
        case RiskKind::Overflow:
            if (isSquares)
                return {NormSquares, ""};
            return isOnStream(risk.value) ? Key(Stream, "") : Key(Overflow, roleOf(risk.origin));
        case RiskKind::KernelSum:
            if (!risk.blocks)
                return {KernelSum, ""};
            return isSquares || symptom.isNorm ? Key(NormSquares, "") : Key(KernelSum, printable(symptom.op));
        case RiskKind::NearThreshold:
            if (isSquares)
                return {NearLimit, "squares"};
            return {NearLimit, isOnStream(risk.value) ? "stream" : ""};
        case RiskKind::ExactValue: return {ExactValue, std::string(purposeOf(risk.asker))};
        case RiskKind::Underflow: return {Underflow, ""};
        case RiskKind::Mask: return {Mask, ""};
        case RiskKind::Weight: return {Weight, ""};
        default: return {NotFinite, ""};
        }
    }

    void findOrigin(Finding& finding, const Key& key, const Symptom& first, const Symptom& worst) const {
        using enum Finding::Cause;
        const ScopeTree& scopes = m_plan.subject->scopes;
        finding.first = first.node;
        finding.firstPlace = m_depth.placeOf(scopes, first.node);
        const NodeId origin = (finding.cause == NearLimit ? worst : first).risk.origin;
        finding.origin = origin == none<NodeId> || m_model.nodes[origin].is("Constant") ? first.node : origin;
        finding.place = m_depth.placeOf(scopes, finding.origin);
        if (finding.cause != NormSquares && finding.cause != Stream &&
            (finding.cause != NearLimit || key.second.empty()))
            return;
        const NodeId producer =
            worst.risk.value == none<ValueId> ? worst.node : m_model.values[worst.risk.value].producer;
        finding.chain = m_depth.jumpsBehind(producer == none<NodeId> ? worst.node : producer);
        if (finding.chain.empty())
            return;
        finding.jump = decisiveOf(finding.chain);
        finding.origin = finding.jump->maker;
        finding.place = finding.jump->module;
    }

    /// The title, and the sentence under it.
    [[nodiscard]] std::pair<std::string, std::string> wordsFor(const Finding& finding, const std::string& kind,
                                                               NodeId asker) const {
        using enum Finding::Cause;
        const std::string_view half = m_plan.half->name;
        const std::string size =
            formatted("{}, {}", formatBrief(finding.peak), describeAgainstLimit(finding.peak, m_plan.half->limit));
        const std::string op = printable(m_model.nodes[finding.origin].op);
        switch (finding.cause) {
        case NormSquares:
            return {finding.jump ? "Norms square a large stream" : "Norms square large values",
                    formatted("The squares and their sums reach {}.", size)};
        case Stream: return {"The stream grows too large", formatted("The residual stream reaches {}.", size)};
        case Overflow: return {formatted("{} grows too large", op), formatted("Its values reach {}.", size)};
        case KernelSum:
            if (kind.empty())
                return {"Kernels keep long sums", formatted("Only a profile can tell whether they fit {}.", half)};
            return {formatted("{} hides a large sum", kind), formatted("Inside the kernel it can reach {}.", size)};
        case Weight: return {"Constants do not fit", formatted("The largest is {}.", size)};
        case Mask:
            return {"Attention masks", formatted("In {} they are infinite, and a fully masked row becomes NaN.", half)};
        case NotFinite: return {"Values that are not finite", "They hold NaN or infinity even in float32."};
        case Underflow: return {"Values are too small", formatted("They matter, and {} would lose them.", half)};
        case ExactValue:
            return {kind + " need precision",
                    formatted("The steps of {} are too coarse for the {} they lead to.", half,
                              asker == none<NodeId> ? "output" : printable(m_model.nodes[asker].op))};
        default: break;
        }
        if (kind == "stream")
            return {"The stream runs high", formatted("The residual stream reaches {}.", size)};
        return {kind.empty() ? op + " runs high" : "Squares in norms run high", formatted("Values reach {}.", size)};
    }

    [[nodiscard]] Finding summarize(const Key& key, const std::vector<Symptom>& symptoms) const {
        using enum Finding::Cause;
        Finding finding{.cause = key.first, .key = formatted("{}:{}", keyOf(key.first), key.second)};
        std::ranges::transform(symptoms, std::back_inserter(finding.nodes), &Symptom::node);
        const Symptom worst = std::ranges::max(symptoms, {}, [](const Symptom& each) { return each.risk.magnitude; });
        if (finding.cause <= Weight || finding.cause == NearLimit)
            finding.peak = worst.risk.magnitude;
        // A tensor that was seen past the threshold says more than a sum that was worked out.
        const auto seen =
            std::ranges::find(symptoms, RiskKind::Overflow, [](const Symptom& each) { return each.risk.kind; });
        findOrigin(finding, key, seen == symptoms.end() ? symptoms.front() : *seen, worst);
        std::tie(finding.title, finding.sentence) = wordsFor(finding, key.second, worst.risk.asker);
        return finding;
    }

    const DepthProfile& m_depth;
    const Plan& m_plan;
    const Model& m_model;
    IdVector<ValueId, bool> m_isSquares;
};

} // namespace

std::vector<Finding> groupRisks(const Surveyed& surveyed) {
    return RiskGrouper(surveyed).group(gatherSymptoms(surveyed));
}

} // namespace halfscope
