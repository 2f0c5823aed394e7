#pragma once

#include "core/model/half_format.h"
#include "core/ops/schema_slots.h"
#include "core/target/target.h"

namespace halfscope {

/// Whether a node's schema lets it run in half precision.
enum class Support : std::uint8_t {
    NoFloat32,
    Convertible,
    NoSchema,
    UnknownType,
    Forbidden,
    TypeInAttribute,
    Unreliable
};

/// What each node can do in one format. It does not depend on the user's rules, so it is worked out once.
class HalfSupport {
public:
    /// For bfloat16, it raises the opset if more nodes can then convert, and none changes its meaning or loses its
    /// GPU's kernel.
    HalfSupport(const Model& model, const HalfFormat& format, const Target& target);

    [[nodiscard]] Support of(NodeId node) const { return m_nodes[node].support; }
    /// Whether the slot turns from float32 to half when its node does.
    [[nodiscard]] bool follows(NodeId node, Side side, std::size_t slot) const {
        const Entry& entry = m_nodes[node];
        return entry.support == Support::Convertible && (side == Side::Input ? entry.inputs : entry.outputs)[slot];
    }
    /// Whether it would then fall back from the GPU, or could not run at all. Never for a target that is no GPU.
    [[nodiscard]] bool losesKernel(NodeId node) const { return m_nodes[node].losesKernel; }

    /// That of the export, and the schema that the node has there.
    [[nodiscard]] int opset() const { return m_opset; }
    [[nodiscard]] const onnx::OpSchema* schemaOf(NodeId node) const { return m_nodes[node].schema; }
    /// Why a higher opset, which would let more nodes convert, is not safe. Empty if none would.
    [[nodiscard]] const std::string& obstacle() const { return m_obstacle; }

    struct Entry {
        Support support = Support::NoFloat32;
        std::vector<bool> inputs;
        std::vector<bool> outputs;
        const onnx::OpSchema* schema = nullptr;
        bool losesKernel = false;
    };

private:
    IdVector<NodeId, Entry> m_nodes;
    int m_opset;
    std::string m_obstacle;
};

/// It gives the same answer for its first input in either precision, so needs no Cast in front.
bool takesAnyPrecision(const Node& node, std::size_t slot);

/// Before it, Cast does not take bfloat16.
inline constexpr int firstBfloat16Opset = 13;

} // namespace halfscope
