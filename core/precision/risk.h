#pragma once

#include "core/model/model.h"
#include "core/ranges/range_table.h"

namespace halfscope {

inline constexpr float defaultThreshold = 50000;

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

/// The worst thing that float16 would do to a node.
struct Risk {
    RiskKind kind = RiskKind::None;
    bool blocks = false; ///< If not, it is a warning.
    ValueId value = none<ValueId>;
    float magnitude = 0;
};

struct Risks {
    IdVector<NodeId, Risk> ofNode;
    float threshold = defaultThreshold;

    /// Keeps the worse of `risk` and what the node has.
    void note(NodeId node, const Risk& risk) {
        Risk& known = ofNode[node];
        if (std::tuple(risk.blocks, risk.kind, risk.magnitude) > std::tuple(known.blocks, known.kind, known.magnitude))
            known = risk;
    }
};

Risks assessRisks(const Model& model, const RangeTable& ranges, float threshold);

/// The `kind` of `risks --json`.
std::string_view keyOf(RiskKind kind);
std::string explain(const Model& model, const Risks& risks, NodeId node);

} // namespace halfscope
