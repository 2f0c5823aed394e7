#include "core/accuracy/counterparts.h"

namespace halfscope {
namespace {

std::vector<NodeId> ownersIn(const Model& model, GraphId graph) {
    std::vector<NodeId> owners = model.graphs[graph].nodes;
    std::erase_if(owners, [&](NodeId node) { return model.nodes[node].bodies.empty(); });
    return owners;
}

} // namespace

Counterparts::Counterparts(const Model& original, const Model& converted)
    : m_original(&original), m_converted(&converted), m_owners(converted.graphs.size(), none<NodeId>) {
    pairBodies(mainGraph, mainGraph);
}

void Counterparts::pairBodies(GraphId converted, GraphId original) {
    const std::vector<NodeId> found = ownersIn(*m_converted, converted);
    const std::vector<NodeId> wanted = ownersIn(*m_original, original);
    for (std::size_t index = 0; index < found.size(); ++index) {
        const Node& node = m_converted->nodes[found[index]];
        NodeId owner = namesakeOf(node);
        if (owner == none<NodeId> && found.size() == wanted.size() && m_original->nodes[wanted[index]].op == node.op)
            owner = wanted[index];
        if (owner == none<NodeId>)
            continue;
        for (const GraphId body : node.bodies) {
            m_owners[body] = owner;
            for (const GraphId other : m_original->nodes[owner].bodies)
                if (m_original->graphs[other].attribute == m_converted->graphs[body].attribute)
                    pairBodies(body, other);
        }
    }
}

std::string Counterparts::idInOriginal(GraphId graph, const std::string& id) const {
    if (m_owners[graph] == none<NodeId>)
        return id;
    const std::string& prefix = m_converted->nodes[m_converted->graphs[graph].owner].id;
    return m_original->nodes[m_owners[graph]].id + id.substr(prefix.size());
}

NodeId Counterparts::namesakeOf(const Node& converted) const {
    const auto found = m_original->nodeById.find(idInOriginal(converted.graph, converted.id));
    const bool isAlike = found != m_original->nodeById.end() && m_original->nodes[found->second].op == converted.op;
    return isAlike ? found->second : none<NodeId>;
}

ValueId Counterparts::of(ValueId converted) const {
    const Value& value = m_converted->values[converted];
    if (value.producer != none<NodeId>) {
        const Node& producer = m_converted->nodes[value.producer];
        const auto slot = std::ranges::find(producer.outputs, converted) - producer.outputs.begin();
        if (const NodeId namesake = namesakeOf(producer); namesake != none<NodeId>)
            return m_original->nodes[namesake].output(slot);
    }
    const auto found = m_original->valueById.find(idInOriginal(value.graph, value.id));
    return found == m_original->valueById.end() ? none<ValueId> : found->second;
}

} // namespace halfscope
