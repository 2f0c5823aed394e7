#pragma once

// How far off a value may be, and what a node then asks of its inputs. docs/precision.md explains the analysis.

#include "core/risk/risk.h"
#include "core/risk/value_facts.h"

namespace halfscope {

/// An element x may be off by `absolute`, and by `relative` times the larger of |x| and `floor`. Both must hold.
struct Tolerance {
    static constexpr double any = std::numeric_limits<double>::infinity();

    double absolute = any;
    double relative = any;
    /// Below this magnitude an element need not keep its digits. If it is `any`, small elements do not matter.
    double floor = any;
    /// Something is divided by these very elements.
    bool isDivisor = false;
    /// The node that first asked for more than is ordinary, and the kind of risk that it is to deny it.
    NodeId asker = none<NodeId>;
    RiskKind kind = RiskKind::ExactValue;

    [[nodiscard]] bool mindsSmallElements() const { return floor < any; }
    void tighten(const Tolerance& other);
};

class Tolerances {
public:
    Tolerances(const Model& model, const FactsTable& facts, const HalfFormat& format);

    /// What any value tolerates of which nothing special is asked.
    [[nodiscard]] Tolerance ordinary() const { return {.relative = m_allowance}; }
    /// Of a value that leaves the model.
    [[nodiscard]] Tolerance ofOutput(ValueId value) const;
    /// Of a node's input, if its results tolerate `result`.
    [[nodiscard]] Tolerance ofInput(NodeId id, std::size_t slot, const Tolerance& result) const;

    /// By what factor the format's step is coarser than the value tolerates. Up to 1, it is fine.
    [[nodiscard]] double coarseness(ValueId value, const Tolerance& tolerance) const;
    /// The magnitude of elements that matter and are too small for the format. Zero if there are none.
    [[nodiscard]] double lostMagnitude(ValueId value, const Tolerance& tolerance) const;

private:
    /// One input of a node, with all that its rule looks at.
    struct Edge {
        const Node& node;
        std::size_t slot;
        const ValueFacts& input;
        const ValueFacts& output;
        const Tolerance& result;
        Tolerance fresh; ///< The ordinary one, with this node as its asker.
    };

    [[nodiscard]] const ValueFacts& factsOf(ValueId value) const;
    [[nodiscard]] Tolerance throughSum(const Edge& edge) const;
    [[nodiscard]] static Tolerance throughAccumulation(const Edge& edge);
    [[nodiscard]] Tolerance throughScaling(const Edge& edge) const;
    [[nodiscard]] Tolerance throughPower(const Edge& edge) const;
    [[nodiscard]] Tolerance throughProduct(const Edge& edge) const;
    [[nodiscard]] Tolerance forCentring(const Edge& edge) const;
    [[nodiscard]] Tolerance forSteps(const Edge& edge) const;
    [[nodiscard]] Tolerance forCoordinates(const Edge& edge) const;

    const Model& m_model;
    const FactsTable& m_facts;
    const HalfFormat& m_format;
    /// The relative error of one rounding, and the one that is ordinarily allowed.
    double m_rounding;
    double m_allowance;
    /// Below this, fewer than five bits of a number are kept. In float16, the usual epsilon of 1e-6 is just above.
    double m_barelyKept;
};

} // namespace halfscope
