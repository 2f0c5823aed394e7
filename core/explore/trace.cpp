#include "core/explore/trace.h"

#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

class Tracer {
public:
    Tracer(const Model& model, Direction direction)
        : hasNode(model.nodes.size()), hasValue(model.values.size()), m_model(model), m_direction(direction) {}

    void add(ValueId value) {
        if (!std::exchange(hasValue[value], true))
            m_open.push_back(value);
    }

    void add(NodeId id) {
        if (id == none<NodeId> || std::exchange(hasNode[id], true) || readsOnlyShape(m_model.nodes[id]))
            return;
        const Node& node = m_model.nodes[id];
        const bool isUpstream = m_direction == Direction::Upstream;
        for (const ValueId value : present(isUpstream ? node.inputs : node.outputs))
            add(value);
        for (const GraphId body : node.bodies)
            for (const ValueId value : isUpstream ? m_model.graphs[body].outputs : m_model.graphs[body].inputs)
                add(value);
    }

    void spread() {
        while (!m_open.empty()) {
            const Value& value = m_model.values[m_open.back()];
            m_open.pop_back();
            if (m_direction == Direction::Upstream) {
                add(value.producer);
                continue;
            }
            for (const Use& use : value.uses)
                add(use.node);
            if (value.isGraphOutput)
                add(m_model.graphs[value.graph].owner);
        }
    }

    IdVector<NodeId, bool> hasNode;
    IdVector<ValueId, bool> hasValue;

private:
    const Model& m_model;
    Direction m_direction;
    std::vector<ValueId> m_open;
};

} // namespace

IdVector<ItemId, bool> trace(const Model& model, const Outline& outline, std::span<const ItemId> starts,
                             Direction direction) {
    Tracer tracer(model, direction);
    for (const ItemId start : starts) {
        if (const ValueId value = outline.items[start].value; value != none<ValueId>)
            tracer.add(value);
        for (const NodeId node : outline.nodesIn(start))
            if (outline.items[outline.itemOf[node]].node == node)
                tracer.add(node);
    }
    tracer.spread();

    IdVector<ItemId, bool> isTraced(outline.items.size());
    for (const ItemId id : outline.items.ids() | std::views::reverse) {
        const Item& item = outline.items[id];
        if (!item.isGroup())
            isTraced[id] = item.node != none<NodeId> ? tracer.hasNode[item.node] : tracer.hasValue[item.value];
        if (isTraced[id] && id != rootItem)
            isTraced[item.parent] = true;
    }
    return isTraced;
}

} // namespace halfscope
