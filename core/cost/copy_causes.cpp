#include "core/cost/copy_causes.h"

#include "core/base/text.h"
#include "core/ops/op_traits.h"
#include "core/placement/reasons.h"

namespace halfscope {

namespace {

class CauseFinder {
public:
    CauseFinder(const Model& model, const Placement& placement)
        : m_model(model), m_placement(placement), m_isFixed(model.values.size()) {
        for (const ValueId id : model.values.ids()) {
            const Value& value = model.values[id];
            if (value.constant || (value.elements && std::ranges::all_of(*value.elements, &ShapeElement::isKnown)))
                m_isFixed[id] = true;
            else if (value.producer != none<NodeId> && placement.sites[value.producer] != Site::Gpu)
                m_isFixed[id] = std::ranges::all_of(present(model.nodes[value.producer].inputs),
                                                    [&](ValueId input) { return m_isFixed[input]; });
        }
    }

    /// With the step to blame in place of a count.
    [[nodiscard]] std::pair<CopyCause, StepIndex> explain(const Copy& copy) const {
        const StepIndex onHost = copy.isToGpu ? copy.producer : copy.reader;
        if (onHost == none<StepIndex>)
            return {{formatted("an input is read both on the CPU and on {}", gpu()),
                     "Mend what keeps its other readers on the CPU."},
                    copy.reader};
        const Site site = m_placement.ofStep[onHost].site;
        if (missesGpu(site))
            return {explainFallback(onHost), onHost};
        if (copy.isToGpu)
            return {explainSize(copy), m_placement.graph.steps[onHost].source == none<NodeId> ? copy.reader : onHost};
        return {{formatted("{} needs on the CPU a value that is computed on {}", opOf(onHost), gpu()),
                 "Each such copy waits for the GPU. If the value is always the same, export it as a constant."},
                onHost};
    }

private:
    [[nodiscard]] std::string_view gpu() const { return m_placement.gpu->title; }
    [[nodiscard]] std::string opOf(StepIndex index) const { return printable(m_placement.graph.steps[index].node->op); }

    [[nodiscard]] CopyCause explainFallback(StepIndex index) const {
        const StepSite& placed = m_placement.ofStep[index];
        const std::string reason = explainStep(m_placement, index);
        if (placed.site == Site::Pinned)
            return {"nodes are pinned to the CPU", "Take the pins away, or pin their neighbours too."};
        if (placed.site == Site::Dragged)
            return {"work on a model input follows a size onto the CPU",
                    "Make that size a constant, or feed the input in half precision."};
        if (placed.site == Site::Refused)
            return {reason, "Export the node with other attributes."};
        if (isHalf(placed.refusedType))
            return {reason, formatted("Block {}, so that it stays float32.", opOf(index))};
        return {reason, placed.refusedType == ElementType::Unknown
                            ? "Export at another opset, or use a release that has the kernel."
                            : "Cast its inputs to a type that has a kernel."};
    }

    [[nodiscard]] bool reachesSoftmax(ValueId value, int stepsLeft) const {
        return std::ranges::any_of(m_model.values[value].uses, [&](const Use& use) {
            const Node& node = m_model.nodes[use.node];
            const bool leadsOn = node.is("Sqrt") || hasAny(node, {Trait::MovesData, Trait::Casts, Trait::Adds,
                                                                  Trait::Multiplies, Trait::MultipliesMatrices});
            return node.is("Softmax") || (leadsOn && stepsLeft > 0 && node.output(0) != none<ValueId> &&
                                          reachesSoftmax(node.output(0), stepsLeft - 1));
        });
    }

    [[nodiscard]] CopyCause explainSize(const Copy& copy) const {
        constexpr int stepsFromScale = 6;
        const RuntimeGraph::Tensor& tensor = m_placement.graph.tensors[copy.tensor];
        if (tensor.isInsideFunction)
            return {"an operator with no kernel of its own computes with a shape",
                    "Export it at an opset where it is spelled out or has a kernel."};
        if (!m_isFixed[copy.value])
            return {formatted("{} on {} takes a value computed from an input's size", opOf(copy.reader), gpu()),
                    "It is small. To be rid of it, export the model with that size fixed."};
        const bool isScale = isFloat(tensor.element) && m_model.values[copy.value].type.elementCount() == 1 &&
                             reachesSoftmax(copy.value, stepsFromScale);
        return {isScale ? "attention scale computed from a constant head size"
                        : "a value computed at run time from sizes that are constant",
                "Fold it into a constant: switch on the fusion rule 'constants' (--fuse constants).", "constants"};
    }

    const Model& m_model;
    const Placement& m_placement;
    IdVector<ValueId, bool> m_isFixed;
};

} // namespace

std::vector<CopyCause> findCopyCauses(const Model& model, const Placement& placement, const Work& work) {
    const CauseFinder finder(model, placement);
    const Machine machine;
    std::map<std::string, CopyCause> byCause;
    for (const Copy& copy : placement.copies) {
        const auto [found, step] = finder.explain(copy);
        CopyCause& cause = byCause.try_emplace(found.cause, found).first->second;
        ++cause.copies;
        cause.bytes += Pricing(placement, work, machine).bytesOf(copy.tensor);
        if (const NodeId node = placement.graph.steps[step].source; node != none<NodeId>)
            cause.nodes.push_back(node);
    }
    std::vector<CopyCause> causes(std::views::values(byCause).begin(), std::views::values(byCause).end());
    for (CopyCause& cause : causes)
        sortUnique(cause.nodes);
    std::ranges::stable_sort(causes, std::greater(),
                             [](const CopyCause& cause) { return std::pair(cause.copies, cause.bytes); });
    return causes;
}

} // namespace halfscope
