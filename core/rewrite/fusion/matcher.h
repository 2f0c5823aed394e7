#pragma once

#include "core/base/result.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/rewrite/fusion/draft.h"
#include "core/rewrite/fusion/fusion_options.h"
#include "core/target/target.h"

namespace halfscope {

/// How a rule says that this is simply something else. Any other failure is a near miss, and gives its reason.
inline Failure noMatch() {
    return Failure(Error{});
}

/// An Identity, or a Cast to the type that its input has.
bool isIdle(const Draft& draft, const Node& node);
/// Whether both are known to be equal on every run. Never for scalars or unknown ranks.
bool isSameShape(const Shape& first, const Shape& second);
/// Exporters round such constants as the root of two to float32, or to half precision.
bool isNear(double found, double wanted);
/// Whether a product of a few float32 factors is one but for their rounding.
bool isOneInFloat32(double product);

/// Looks at a draft from one node, and changes nothing. It sees through Identity nodes and idle Casts.
class Matcher {
public:
    /// A node that the fusion must replace, and what its result is called in a refusal.
    struct Claim {
        NodeId node;
        std::string_view role;
    };

    Matcher(const Draft& draft, const FusionOptions& options, const Target& target, NodeId root)
        : m_draft(draft), m_options(options), m_target(target), m_root(root) {}

    [[nodiscard]] const Draft& draft() const { return m_draft; }
    [[nodiscard]] const FusionOptions& options() const { return m_options; }
    [[nodiscard]] const Target& target() const { return m_target; }
    [[nodiscard]] bool wantsStandardOps() const { return m_target.kernels == nullptr; }
    [[nodiscard]] const Node& root() const { return m_draft.nodes[m_root]; }
    [[nodiscard]] NodeId idOf(const Node& node) const {
        return m_draft.values[*present(node.outputs).begin()].producer;
    }
    [[nodiscard]] const std::vector<Claim>& claims() const { return m_claims; }

    [[nodiscard]] ValueId source(ValueId value) const;
    [[nodiscard]] bool isSame(ValueId first, ValueId second) const { return source(first) == source(second); }
    /// The node in the root's graph that makes the value, if it is one of `ops`, or any if those are none.
    [[nodiscard]] const Node* producer(ValueId value, std::initializer_list<std::string_view> ops = {}) const;
    /// The first such node that reads the value.
    [[nodiscard]] const Node* reader(ValueId value, std::initializer_list<std::string_view> ops) const;
    /// Passes `node` on. If it is not null, nothing else may read its result.
    const Node* claim(const Node* node, std::string_view role = "an inner result");
    [[nodiscard]] bool hasOneReader(ValueId value) const;

    /// The other input of a node with two, in either order. None if `value` is neither.
    [[nodiscard]] ValueId otherOperand(const Node& node, ValueId value) const;
    /// For a Mul or Div by a known number: its other input, and the factor.
    [[nodiscard]] std::optional<std::pair<ValueId, double>> scaled(const Node& node) const;
    /// For an Add of a constant along the last axis: its other input, and the constant.
    [[nodiscard]] std::optional<std::pair<ValueId, ValueId>> biased(const Node* node) const;

    /// The tensor whose first (0) or second (1) half along the last axis `value` is, or none.
    [[nodiscard]] ValueId wholeOf(ValueId value, std::int64_t half) const;

    /// Empty for a scalar and for an unknown rank alike.
    [[nodiscard]] Shape shapeOf(ValueId value) const;
    /// Negative unless it is fixed. A negative axis counts from the end.
    [[nodiscard]] std::int64_t sizeOf(ValueId value, std::int64_t axis) const;
    [[nodiscard]] bool haveSameShape(ValueId first, ValueId second) const {
        return isSameShape(shapeOf(first), shapeOf(second));
    }
    [[nodiscard]] bool isLastAxis(ValueId value, std::int64_t axis) const {
        return axis == -1 || axis + 1 == std::ssize(shapeOf(value));
    }
    [[nodiscard]] std::optional<double> scalar(ValueId value) const;
    /// The same, if it has no more axes than `data`, whose shape it so leaves alone.
    [[nodiscard]] std::optional<double> scalarFor(ValueId value, ValueId data) const;
    [[nodiscard]] std::optional<Integers> integers(ValueId value) const;
    /// Null unless it is a constant that no caller can replace.
    [[nodiscard]] const onnx::TensorProto* weight(ValueId value) const;
    /// Whether it is a weight that varies along one axis of `data` only, and whose size is that axis's.
    [[nodiscard]] bool isVectorAlong(ValueId value, ValueId data, std::int64_t axis) const;
    /// Those of a reduction or a Slice, from its attribute or its input.
    [[nodiscard]] Integers axesOf(const Node& node, std::size_t slot) const;

private:
    const Draft& m_draft;
    const FusionOptions& m_options;
    const Target& m_target;
    NodeId m_root;
    std::vector<Claim> m_claims;
};

} // namespace halfscope
