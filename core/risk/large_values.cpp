#include "core/ops/mask_floor.h"
#include "core/risk/risk_rules.h"

namespace halfscope {
namespace {

bool boundsMask(const Model& model, const RangeTable& ranges, const Node& node, const HalfFormat& format) {
    const Range* floor =
        node.is("Max") && node.hasInput(1) && isFixed(model, node.input(1)) ? ranges.find(node.input(1)) : nullptr;
    return floor && floor->min == maskFloorOf(format) && floor->max == floor->min;
}

/// The values on a path from a hugely negative constant to a softmax.
IdVector<ValueId, bool> findMasks(const Model& model, const RangeTable& ranges, const Risks& risks) {
    const float threshold = risks.threshold;
    IdVector<ValueId, bool> reachesSoftmax(model.values.size());
    for (const Node& node : model.nodes | std::views::reverse) {
        const bool leadsOn = passesMaskOn(node) && std::ranges::any_of(present(node.outputs), [&](ValueId output) {
                                 return reachesSoftmax[output];
                             });
        if (leadsOn || has(node, Trait::TakesMask))
            for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
                if (carriesData(model, node, slot))
                    reachesSoftmax[node.inputs[slot]] = true;
    }

    IdVector<ValueId, bool> isMask(model.values.size());
    for (const ValueId value : model.values.ids()) {
        if (!reachesSoftmax[value] || !isFloat32(model, value))
            continue;
        const Range* range = ranges.find(value);
        const NodeId producer = model.values[value].producer;
        if (isFixed(model, value) || producer == none<NodeId>)
            isMask[value] = range && range->max <= threshold && (range->min < -threshold || range->inf > 0);
        else if (const Node& node = model.nodes[producer];
                 passesMaskOn(node) && !boundsMask(model, ranges, node, *risks.format))
            for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
                isMask[value] = isMask[value] || (carriesData(model, node, slot) && isMask[node.inputs[slot]]);
    }
    return isMask;
}

Risk judge(const Range& range, bool isConstant, bool isProfiled, const Risks& risks) {
    const float threshold = risks.threshold;
    const float peak = range.peak();
    if (range.nan > 0 || range.inf > 0)
        return {.kind = RiskKind::NotFinite, .blocks = true, .magnitude = peak};
    if (isConstant && peak > risks.format->limit)
        return {.kind = RiskKind::Weight, .blocks = true, .magnitude = peak};
    if (isProfiled && peak > threshold)
        return {.kind = RiskKind::Overflow, .blocks = true, .magnitude = peak};
    if (!isConstant && peak > threshold / 2)
        return {.kind = RiskKind::NearThreshold, .magnitude = peak};
    return {};
}

/// With no range of its own, a value is as risky as what was only moved into it, or packed into its sequence.
Risk inherit(const Model& model, const Node& producer, const IdVector<ValueId, Risk>& ofValue, bool isContainer) {
    Risk worst;
    if (isContainer || movesData(producer) || producer.is("Cast"))
        for (std::size_t slot = 0; slot < producer.inputs.size(); ++slot)
            if (carriesData(model, producer, slot) && ofValue[producer.inputs[slot]].kind > worst.kind)
                worst = ofValue[producer.inputs[slot]];
    return worst;
}

/// The node that first makes a value of this kind. None for one that enters the graph so.
NodeId originOf(const Model& model, ValueId id, const IdVector<ValueId, Risk>& ofValue) {
    const Value& value = model.values[id];
    NodeId origin = value.constant ? none<NodeId> : value.producer;
    if (origin != none<NodeId>)
        for (const ValueId input : present(model.nodes[value.producer].inputs))
            if (ofValue[input].kind == ofValue[id].kind)
                origin = std::min(origin, ofValue[input].origin);
    return origin;
}

} // namespace

bool hasBoundedMask(const Model& model, const RangeTable& ranges, const Node& node, const HalfFormat& format) {
    const std::optional<std::size_t> slot = biasSlotOf(node);
    const NodeId producer = slot ? model.values[node.input(*slot)].producer : none<NodeId>;
    return producer != none<NodeId> && boundsMask(model, ranges, model.nodes[producer], format);
}

void findLargeValues(const Model& model, const RangeTable& ranges, Risks& risks) {
    const IdVector<ValueId, bool> isMask = findMasks(model, ranges, risks);
    IdVector<ValueId, Risk> ofValue(model.values.size());
    for (const ValueId id : model.values.ids()) {
        const Value& value = model.values[id];
        const Range* range = ranges.find(id);
        if (!isFloat32(model, id))
            continue;
        Risk& risk = ofValue[id];
        if (range)
            risk = judge(*range, isFixed(model, id), ranges.run.has_value(), risks);
        else if (value.producer != none<NodeId>)
            risk = inherit(model, model.nodes[value.producer], ofValue, !value.type.isTensor());
        // A mask blocks even if these samples masked nothing: the next batch may be padded.
        const bool isWorse = range && (range->max > risks.threshold || range->nan > 0);
        if (isMask[id] && !isWorse)
            risk = {.kind = RiskKind::Mask,
                    .blocks = true,
                    .magnitude = range && range->peak() > risks.threshold ? range->peak() : 0};
        risk.value = id;
        if (risk.kind == RiskKind::None)
            continue;
        risk.origin = originOf(model, id, ofValue);
        if (value.producer != none<NodeId>)
            risks.note(value.producer, risk);
        for (const Use& use : value.uses)
            risks.note(use.node, risk);
        // What enters or leaves a body passes through its owner.
        if (value.graph != mainGraph && (value.isGraphInput || value.isGraphOutput))
            risks.note(model.graphs[value.graph].owner, risk);
    }
}

} // namespace halfscope
