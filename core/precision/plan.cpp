#include "core/precision/plan.h"

#include "core/base/text.h"
#include "core/precision/plan_stages.h"

namespace halfscope {
namespace {

std::string explainSchema(const Plan& plan, NodeId id) {
    switch (plan.support->of(id)) {
    case Support::NoSchema: return "no schema is known for this operator, so its types are left as they are";
    case Support::UnknownType: return "the type of one of its tensors is unknown, so it is left as it is";
    case Support::Unreliable:
        return formatted("its schema allows {}, but it would then fail or give wrong results", plan.half->name);
    case Support::TypeInAttribute: return "an attribute sets its output type; the result is cast afterwards";
    default:
        const std::string& obstacle = plan.support->obstacle();
        return formatted("{} of opset {} does not take {}{}", printable(plan.model().nodes[id].op),
                         versionOf(plan.support->schemaOf(id)), plan.half->name,
                         obstacle.empty() ? "" : ", and the opset cannot be raised: " + obstacle);
    }
}

const HalfFormat& halfFormatFor(const Model& model, Format format) {
    const auto has = [&](ElementType type) {
        return std::ranges::any_of(model.values, [&](const Value& value) { return value.type.element == type; });
    };
    return format == Format::Fp32 && has(ElementType::BFloat16) && !has(ElementType::Float16) ? bfloat16
                                                                                              : halfFormatOf(format);
}

Result<> checkEnds(const Model& model, const PlanOptions& options) {
    std::vector<std::string_view> ends;
    for (const auto* values : {&model.graphs[mainGraph].inputs, &model.graphs[mainGraph].outputs})
        std::ranges::transform(*values, std::back_inserter(ends),
                               [&](ValueId value) -> std::string_view { return model.values[value].id; });
    for (const std::string& id : std::views::keys(options.convertsEnd))
        if (std::ranges::find(ends, id) == ends.end())
            return fail("the model has no input or output named '{}'.{}", printable(id), suggestNear(id, ends));
    return {};
}

std::string explainRule(const Plan& plan, NodeId node) {
    if (const auto found = plan.inherited.find(node); found != plan.inherited.end())
        return found->second.reason;
    const Rule& rule = *plan.rules.ruleOf(node);
    const bool isBlocked = plan.rules.choiceOf(node) == Choice::Block;
    std::string text = formatted("{} by the rule for {} '{}'", isBlocked ? "blocked" : "allowed", nounOf(rule.kind),
                                 printable(rule.name));
    if (plan.risks.ofNode[node].blocks)
        text += (isBlocked ? "; also, " : ", although ") + explain(plan.model(), plan.risks, node);
    return text;
}

void applyInheritance(Plan& plan) {
    for (const auto& [node, inherited] : plan.inherited) {
        plan.rules.ofNode[node].emplace(plan.rules.rules.size(), inherited.choice);
        plan.rules.rules.push_back({RuleKind::Node, plan.model().nodes[node].id});
    }
}

Result<PlanPtr> runStages(const SubjectPtr& subject, const RangeTable& ranges, const PlanOptions& options,
                          const Inheritance& inherited, const Risks* known) {
    const Model& model = *subject->model;
    HS_TRY(checkThreshold(options.threshold, options.format));
    HS_TRY(checkEnds(model, options));
    auto plan = std::make_shared<Plan>(subject, options, inherited, &options.namedTarget(),
                                       &halfFormatFor(model, options.format));
    // Fp32 narrows nothing, so no opset is raised for it.
    plan->support = &subject->support(halfFormatOf(options.format), *plan->target);
    HS_ASSIGN(plan->rules, resolveRules(model, subject->scopes, options.blockList));
    applyInheritance(*plan);
    HS_ASSIGN(plan->pins, resolvePins(model, subject->scopes, options.pins));
    if (options.format == Format::Fp32)
        plan->risks = {IdVector<NodeId, Risk>(model.nodes.size())};
    else
        plan->risks = known ? *known : assessRisks(model, ranges, *plan->half, options.threshold, *plan->target);
    decidePrecisions(*plan);
    saveCasts(*plan);
    placeCasts(*plan);
    summarize(*plan, ranges);
    return plan;
}

} // namespace

Precision Plan::inSource(ValueId value) const {
    const ElementType element = model().values[value].type.element;
    if (element == ElementType::Float32)
        return Precision::Full;
    return element == half->element ? Precision::Half : Precision::Other;
}

Precision Plan::wanted(NodeId node, std::size_t slot) const {
    const Node& consumer = model().nodes[node];

    // A Cast of a constant sees its original bits.
    const bool castsConstant = consumer.is("Cast") && model().values[values[consumer.inputs[slot]].origin].constant;
    if (takesAnyPrecision(consumer, slot) && !castsConstant)
        return Precision::Other;
    const bool narrows =
        nodes[node].precision == Precision::Half && !castsConstant && support->follows(node, Side::Input, slot);
    return narrows ? Precision::Half : inSource(consumer.inputs[slot]);
}

bool Plan::needsFullEnd(ValueId id) const {
    const Value& value = model().values[id];
    const auto isAllowed = [&](NodeId node) { return rules.choiceOf(node) == Choice::Allow; };
    if (!risks.exactEnds.contains(id))
        return false;
    return value.producer == none<NodeId> ? !std::ranges::all_of(value.uses, isAllowed, &Use::node)
                                          : !isAllowed(value.producer);
}

Precision Plan::atBoundary(GraphId graph, ValueId id) const {
    const Precision given = inSource(id);
    if (graph != mainGraph)
        return given == Precision::Full && nodes[model().graphs[graph].owner].precision == Precision::Half
                   ? Precision::Half
                   : given;
    const Value& value = model().values[id];
    const auto own = options.convertsEnd.find(value.id);
    const bool canCast =
        value.type.isTensor() && (half->element != ElementType::BFloat16 || support->opset() >= firstBfloat16Opset);
    if (given == Precision::Other || !canCast ||
        !(own == options.convertsEnd.end() ? options.convertsInterface && !needsFullEnd(id) : own->second))
        return given;
    return options.format == Format::Fp32 ? Precision::Full : Precision::Half;
}

bool Plan::castsInput(NodeId node, std::size_t slot) const {
    const ValuePlan& source = values[values[model().nodes[node].inputs[slot]].origin];
    const Precision precision = wanted(node, slot);
    return !nodes[node].isRemoved() && source.hasCast() && precision != Precision::Other && precision != source.made;
}

Result<> checkThreshold(float threshold, Format format) {
    if (const HalfFormat& half = halfFormatOf(format);
        std::isnan(threshold) || threshold <= 0 || threshold > half.limit)
        return fail("the threshold must be above 0 and at most {}", formatNumber(half.limit));
    return {};
}

Result<PlanPtr> makePlan(const SubjectPtr& subject, const RangeTable& ranges, const PlanOptions& options,
                         const Inheritance& inherited) {
    return runStages(subject, ranges, options, inherited, nullptr);
}

Result<PlanPtr> replan(const Plan& earlier, const RangeTable& ranges, const PlanOptions& options) {
    const bool hasSameRisks = earlier.options.format == options.format &&
                              earlier.options.threshold == options.threshold &&
                              earlier.target == &options.namedTarget();
    return runStages(earlier.subject, ranges, options, earlier.inherited, hasSameRisks ? &earlier.risks : nullptr);
}

std::string explain(const Plan& plan, NodeId node) {
    const NodePlan& decision = plan.nodes[node];
    switch (decision.cause) {
    case Cause::Schema: return explainSchema(plan, node);
    case Cause::Rule: return explainRule(plan, node);
    case Cause::Risk: return explain(plan.model(), plan.risks, node);
    case Cause::Recorded: return "it was blocked when this model was exported";
    case Cause::Kernel:
        return formatted("ONNX Runtime {} has no {} {} kernel for {}-{}", plan.target->release.name, plan.half->name,
                         plan.target->title, printable(plan.model().nodes[node].op),
                         versionOf(plan.support->schemaOf(node)));
    case Cause::Pinned: return "it is pinned to the CPU, which computes in float32";
    case Cause::SavesCasts: return "it only moves data, and needs fewer Casts around it this way";
    case Cause::Sequence: return "a sequence cannot be cast, and something else that handles this one stays float32";
    case Cause::Body: return "a float32 node in its body makes or reads a value that it passes on";
    case Cause::SavesRounding:
        return "it only hands float32 values to a float32 consumer, so half precision would round them for nothing";
    case Cause::Constant: return "a constant is stored in the precision that its consumers read";
    case Cause::DoesNothing: return "this Cast would change nothing, so the export leaves it out";
    case Cause::Default: break;
    }
    if (decision.precision == Precision::Full)
        return "the target is float32";
    return decision.precision == Precision::Half ? "nothing keeps it in float32"
                                                 : "it has no float32 tensor to convert";
}

std::string describeRelease(const Plan& plan) {
    const Target& target = *plan.target;
    std::string text = formatted("Planned for ONNX Runtime {}", target.release.name);
    if (target.isGpu())
        text += formatted(" on {}", target.title);
    const bool needsNewer = !target.sumsSkipNormsInHalf && Target::named(target.key, "1.26").sumsSkipNormsInHalf;
    if (plan.options.format == Format::Fp16 && needsNewer)
        text += "; older releases keep more sums in float16, and need a plan for 1.26";
    if (plan.options.format == Format::Bf16 && !target.bfloat16Needs.empty())
        text += formatted("; bfloat16 needs {}", target.bfloat16Needs);
    return text;
}

} // namespace halfscope
