#pragma once

#include "core/precision/plan_options.h"
#include "core/precision/subject.h"
#include "core/risk/risk.h"

namespace halfscope {

/// `Other` is for what is neither float32 nor of the plan's half format, and stays as it is.
enum class Precision : std::uint8_t { Other, Half, Full };

/// Why a node has its precision.
enum class Cause : std::uint8_t {
    Default,
    Schema,
    Rule,
    Risk,
    Recorded,
    Kernel,
    Pinned,
    Sequence,
    Body,
    SavesRounding,
    SavesCasts,
    Constant,
    DoesNothing
};

struct NodePlan {
    Precision precision = Precision::Other;
    Cause cause = Cause::Default;

    [[nodiscard]] bool isBlocked() const {
        return precision == Precision::Full &&
               (cause == Cause::Rule || cause == Cause::Risk || cause == Cause::Recorded);
    }
    [[nodiscard]] bool isRemoved() const { return cause == Cause::DoesNothing; }
    bool operator==(const NodePlan&) const = default;
};

/// A float value exists in the precision that it is made in, and at most once in the other.
struct ValuePlan {
    /// The value that consumers read in its place: itself, unless a Cast that changes nothing makes it.
    ValueId origin = none<ValueId>;
    Precision made = Precision::Other;
    /// The innermost graph that holds all who want the other precision, or none if nobody does.
    GraphId otherIn = none<GraphId>;
    /// Whether the other precision is a second constant. If not, it is a Cast.
    bool otherIsCopy = false;

    [[nodiscard]] bool hasCast() const { return otherIn != none<GraphId> && !otherIsCopy; }
    bool operator==(const ValuePlan&) const = default;
};

struct PlanTotals {
    std::size_t halfNodes = 0;
    std::size_t fullNodes = 0;
    std::size_t blockedNodes = 0;
    std::size_t casts = 0; ///< All that the export holds.
    std::size_t addedCasts = 0;
    std::size_t removedCasts = 0;
    std::uint64_t weightBytes = 0;
};

/// The choice that a rewritten node takes over from one that it stands for. It beats every rule.
struct Inherited {
    Choice choice = Choice::Block;
    RiskKind kind = RiskKind::None; ///< The risk behind it, if there is one.
    std::string reason;
};

using Inheritance = std::map<NodeId, Inherited>;

/// Everything about a conversion but its bytes. The window draws it, and the export writes it.
struct Plan {
    SubjectPtr subject;
    PlanOptions options;
    Inheritance inherited;
    const Target* target = nullptr;
    /// With Format::Fp32, the one that the model has already.
    const HalfFormat* half = &float16;
    const HalfSupport* support = nullptr;
    ResolvedRules rules;
    ResolvedPins pins;
    Risks risks;
    IdVector<NodeId, NodePlan> nodes;
    IdVector<ValueId, ValuePlan> values;
    PlanTotals totals;
    std::vector<std::string> warnings;

    [[nodiscard]] const Model& model() const { return *subject->model; }

    /// The precision that the source model gives a value.
    [[nodiscard]] Precision inSource(ValueId value) const;
    [[nodiscard]] ElementType elementOf(Precision precision) const {
        return precision == Precision::Half ? half->element : ElementType::Float32;
    }
    /// The precision in which a node reads an input. `Other` if it takes the value as it is made.
    [[nodiscard]] Precision wanted(NodeId node, std::size_t slot) const;
    /// Whether an input or output of the model would lose digits that matter, and no rule accepts that.
    [[nodiscard]] bool needsFullEnd(ValueId id) const;
    /// The precision of a graph's input or output.
    [[nodiscard]] Precision atBoundary(GraphId graph, ValueId id) const;
    /// Whether a Cast stands in front of a node's input.
    [[nodiscard]] bool castsInput(NodeId node, std::size_t slot) const;
};

using PlanPtr = std::shared_ptr<const Plan>;

Result<> checkThreshold(float threshold, Format format);

/// Fails if a rule matches nothing or the threshold is out of range. Does not touch the disk.
Result<PlanPtr> makePlan(const SubjectPtr& subject, const RangeTable& ranges, const PlanOptions& options,
                         const Inheritance& inherited = {});

/// `earlier` under other options. It must have been made from the same ranges, so that its risks may still hold.
Result<PlanPtr> replan(const Plan& earlier, const RangeTable& ranges, const PlanOptions& options);

/// Why the node has its precision, in words a user can act on.
std::string explain(const Plan& plan, NodeId node);

/// "Planned for ONNX Runtime 1.32 on CUDA", with the way to plan for an older one.
std::string describeRelease(const Plan& plan);

} // namespace halfscope
