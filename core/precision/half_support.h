#pragma once

#include "core/inference/schema_slots.h"

namespace halfscope {

/// Whether a node's schema lets it run in float16.
enum class Support : std::uint8_t {
    NoFloat32,
    Convertible,
    NoSchema,
    UnknownType,
    Forbidden,
    TypeInAttribute,
    Unreliable
};

/// What each node can do. It depends on the model alone, so it is worked out once.
class HalfSupport {
public:
    explicit HalfSupport(const Model& model);

    [[nodiscard]] Support of(NodeId node) const { return m_nodes[node].support; }
    /// Whether the slot turns from float32 to float16 when its node does.
    [[nodiscard]] bool follows(NodeId node, Side side, std::size_t slot) const {
        const Entry& entry = m_nodes[node];
        return entry.support == Support::Convertible && (side == Side::Input ? entry.inputs : entry.outputs)[slot];
    }

private:
    struct Entry {
        Support support = Support::NoFloat32;
        std::vector<bool> inputs;
        std::vector<bool> outputs;
    };

    static Entry examine(const Model& model, const Node& node);

    IdVector<NodeId, Entry> m_nodes;
};

/// It gives the same answer for its first input in either precision, so needs no Cast in front.
bool takesAnyPrecision(const Node& node, std::size_t slot);

} // namespace halfscope
