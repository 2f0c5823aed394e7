#pragma once

#include "core/model/half_format.h"
#include "core/model/model.h"
#include "core/ranges/range_table.h"
#include "core/target/target.h"

#include <set>

namespace halfscope {

/// From the mildest to the worst.
enum class RiskKind : std::uint8_t {
    None,
    NearThreshold,
    ExactValue,
    Underflow,
    Mask,
    KernelSum,
    Weight,
    Overflow,
    NotFinite
};

/// The worst thing that half precision would do to a node.
struct Risk {
    RiskKind kind = RiskKind::None;
    bool blocks = false; ///< If not, it is a warning.
    ValueId value = none<ValueId>;
    float magnitude = 0;
    NodeId origin = none<NodeId>; ///< Where the trouble starts, upstream or at the node itself.
    /// The node downstream that needs the precision, if one in particular does.
    NodeId asker = none<NodeId>;
    /// By what factor the format's step is too coarse for the value. Zero if the step is not the trouble.
    float coarseness = 0;
};

struct Risks {
    IdVector<NodeId, Risk> ofNode;
    const HalfFormat* format = &float16;
    float threshold = float16.defaultThreshold;
    /// The model's inputs and outputs that the format is too coarse for.
    std::set<ValueId> exactEnds;

    /// Keeps the worse of `risk` and what the node has.
    void note(NodeId node, const Risk& risk) {
        Risk& known = ofNode[node];
        if (std::tuple(risk.blocks, risk.kind, risk.magnitude) > std::tuple(known.blocks, known.kind, known.magnitude))
            known = risk;
    }
};

Risks assessRisks(const Model& model, const RangeTable& ranges, const HalfFormat& format, float threshold,
                  const Target& target);

/// Whether it is a fused attention whose mask has been given a floor that the format holds.
bool hasBoundedMask(const Model& model, const RangeTable& ranges, const Node& node, const HalfFormat& format);

/// By what factor the values could still move before the format fails them. Below 1, it fails them now.
/// Nothing if that was not measured.
std::optional<double> headroomOf(const Risks& risks, NodeId node);

/// The `kind` of `risks --json`.
std::string_view keyOf(RiskKind kind);
std::string explain(const Model& model, const Risks& risks, NodeId node);

} // namespace halfscope
