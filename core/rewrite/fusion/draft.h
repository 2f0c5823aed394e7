#pragma once

#include "core/base/unique_names.h"
#include "core/rewrite/fusion/patch.h"
#include <deque>
#include <map>
#include <set>

namespace halfscope {

/// A model that is being rewritten. The source's nodes and values keep their ids, and new ones follow them.
class Draft {
public:
    struct History {
        bool isGone = false;
        /// The source's node at whose place it stands.
        NodeId anchor = none<NodeId>;
        /// The source's nodes whose work it does.
        std::vector<NodeId> members;
        /// Whether it overflows where its members do, as against computing in float32 inside.
        bool sumsInHalf = false;
        bool takesName = false;
    };

    struct Axis {
        ValueId value;
        std::int64_t axis;
    };

    explicit Draft(const Model& model);
    Draft(const Draft&) = delete;
    Draft(Draft&&) = delete;
    Draft& operator=(const Draft&) = delete;
    Draft& operator=(Draft&&) = delete;
    ~Draft();

    [[nodiscard]] bool isNew(NodeId node) const { return static_cast<std::size_t>(node) >= source.nodes.size(); }
    /// Whether a body inside the value's graph has another of the same name.
    [[nodiscard]] bool isShadowed(ValueId value) const { return m_shadowed.contains(value); }
    /// The earliest axis with this open size, of a tensor that is there before `reader` runs.
    [[nodiscard]] std::optional<Axis> firstAxisOf(const Dim& size, NodeId reader) const;
    /// Those that are not gone, along the data flow.
    [[nodiscard]] std::vector<NodeId> liveNodes() const;
    /// The nodes that `patch` would leave with no reader, ascending.
    [[nodiscard]] std::vector<NodeId> strandedBy(const Patch& patch) const;
    /// Its new nodes get `history`, except that those which only move data or compute sizes have no members.
    void apply(Patch patch, const std::vector<NodeId>& stranded, NodeId root, const History& history);
    void remove(NodeId node);
    /// Its operator and attributes.
    [[nodiscard]] std::shared_ptr<const onnx::NodeProto> protoOf(const Patch::NewNode& made) const;

    const Model& source;
    IdVector<NodeId, Node> nodes;
    IdVector<ValueId, Value> values;
    IdVector<NodeId, History> histories;
    /// The elements of each small tensor that is the same on every run.
    IdVector<ValueId, std::optional<Numbers>> numbers;
    IdVector<ValueId, std::vector<ValueId>> rangeSources;
    std::vector<Recipe> recipes;
    const int sourceOpset;
    int opset;
    /// Whether its target runs the standard Attention as a decoder needs it, and no node suffers from that opset.
    bool takesDecoderAttention = false;

private:
    ValueId addValue(Patch::NewValue made, ValueId takenOver, const Node& root);
    void addNode(const Patch::NewNode& made, const Node& root, History history);
    void redirect(ValueId from, ValueId to);

    std::set<ValueId> m_shadowed;
    std::map<std::uint32_t, std::vector<Axis>> m_axesByIdentity; ///< Of the source, along the data flow.
    UniqueNames m_names;
    std::deque<std::string> m_texts;
    std::vector<std::shared_ptr<const void>> m_protos;
};

} // namespace halfscope
