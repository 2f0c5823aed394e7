#include "core/precision/plan.h"

#include "core/base/text.h"
#include "core/precision/plan_stages.h"

namespace halfscope {
namespace {

std::string explainSchema(const Node& node, Support support) {
    switch (support) {
    case Support::NoSchema: return "ONNX has no schema for this operator, so its types are left as they are";
    case Support::UnknownType: return "the type of one of its tensors is unknown, so it is left as it is";
    case Support::Unreliable: return "its schema allows float16, but it would then fail or give wrong results";
    case Support::TypeInAttribute: return "an attribute sets its output type; the result is cast afterwards";
    default: return std::format("{} of opset {} does not take float16", printable(node.op), schemaVersionOf(node));
    }
}

std::string explainRule(const Plan& plan, NodeId node) {
    const Rule& rule = *plan.rules.ruleOf(node);
    const bool isBlocked = plan.rules.choiceOf(node) == Choice::Block;
    std::string text = std::format("{} by the rule for {} '{}'", isBlocked ? "blocked" : "allowed", nounOf(rule.target),
                                   printable(rule.name));
    if (plan.risks.ofNode[node].blocks)
        text += (isBlocked ? "; also, " : ", although ") + explain(plan.model(), plan.risks, node);
    return text;
}

} // namespace

Precision precisionOf(const Value& value) {
    if (value.type.element == ElementType::Float32)
        return Precision::Full;
    return value.type.element == ElementType::Float16 ? Precision::Half : Precision::Other;
}

Precision Plan::wanted(NodeId node, std::size_t slot) const {
    const Node& consumer = model().nodes[node];
    const Value& value = model().values[consumer.inputs[slot]];
    // A Cast of a constant sees its original bits.
    const bool castsConstant = consumer.is("Cast") && model().values[values[consumer.inputs[slot]].origin].constant;
    if (takesAnyPrecision(consumer, slot) && !castsConstant)
        return Precision::Other;
    const bool narrows =
        nodes[node].precision == Precision::Half && !castsConstant && subject->support.follows(node, Side::Input, slot);
    return narrows ? Precision::Half : precisionOf(value);
}

Precision Plan::atBoundary(GraphId graph, ValueId id) const {
    const Value& value = model().values[id];
    const bool narrows = graph == mainGraph ? options.convertsInterface && value.type.isTensor()
                                            : nodes[model().graphs[graph].owner].precision == Precision::Half;
    return narrows && precisionOf(value) == Precision::Full ? Precision::Half : precisionOf(value);
}

bool Plan::castsInput(NodeId node, std::size_t slot) const {
    const ValuePlan& source = values[values[model().nodes[node].inputs[slot]].origin];
    const Precision precision = wanted(node, slot);
    return !nodes[node].isRemoved() && source.hasCast() && precision != Precision::Other && precision != source.made;
}

Result<> checkThreshold(float threshold) {
    if (std::isnan(threshold) || threshold <= 0 || threshold > halfLimit)
        return fail("the threshold must be above 0 and at most {}", formatNumber(halfLimit));
    return {};
}

Result<PlanPtr> makePlan(const SubjectPtr& subject, const RangeTable& ranges, const PlanOptions& options) {
    HS_TRY(checkThreshold(options.threshold));
    auto plan = std::make_shared<Plan>(subject, options);
    HS_ASSIGN(plan->rules, resolveRules(*subject->model, subject->scopes, options.blockList));
    plan->risks = assessRisks(*subject->model, ranges, options.threshold);
    decidePrecisions(*plan);
    placeCasts(*plan);
    summarize(*plan, ranges);
    return plan;
}

std::string explain(const Plan& plan, NodeId node) {
    const NodePlan& decision = plan.nodes[node];
    switch (decision.cause) {
    case Cause::Schema: return explainSchema(plan.model().nodes[node], plan.subject->support.of(node));
    case Cause::Rule: return explainRule(plan, node);
    case Cause::Risk: return explain(plan.model(), plan.risks, node);
    case Cause::Sequence: return "a sequence cannot be cast, and something else that handles this one stays float32";
    case Cause::Body: return "a float32 node in its body makes or reads a value that it passes on";
    case Cause::SavesRounding:
        return "it only hands float32 values to a float32 consumer, so float16 would round them for nothing";
    case Cause::Constant: return "a constant is stored in the precision that its consumers read";
    case Cause::DoesNothing: return "this Cast would change nothing, so the export leaves it out";
    case Cause::Default: break;
    }
    return decision.precision == Precision::Half ? "nothing keeps it in float32"
                                                 : "it has no float32 tensor to convert";
}

BlockList effectiveBlockList(const Plan& plan) {
    BlockList list = plan.options.blockList;
    for (const NodeId id : plan.model().nodes.ids())
        // A rule for the owner of a body would reach further than its risk does.
        if (const Node& node = plan.model().nodes[id]; plan.nodes[id].cause == Cause::Risk && node.bodies.empty())
            list[{Target::Node, node.id}] = Choice::Block;
    return list;
}

} // namespace halfscope
