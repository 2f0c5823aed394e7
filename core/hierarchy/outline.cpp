#include "core/hierarchy/outline.h"

#include "core/base/text.h"
#include "core/hierarchy/clusters.h"
#include "core/hierarchy/u_shape.h"

#include <algorithm>
#include <map>

namespace halfscope {
namespace {

void addOnce(std::vector<ValueId>& values, ValueId value) {
    // Past a screenful, the rest are never read; this also keeps the search short.
    constexpr std::size_t mostKept = 64;
    if (values.size() < mostKept && std::ranges::find(values, value) == values.end())
        values.push_back(value);
}

class OutlineBuilder {
public:
    OutlineBuilder(const Model& model, const Leaves& leaves)
        : m_model(model), m_leaves(leaves), m_itemOfLeaf(leaves.all.size()) {
        m_outline.itemOf = IdVector<NodeId, ItemId>(model.nodes.size());
    }

    Outline run(const Cluster& root) {
        addGroup(root, none<ItemId>);
        for (const LeafId leaf : m_leaves.all.ids())
            for (const LeafEdge& edge : m_leaves.all[leaf].inputs)
                connect(m_itemOfLeaf[edge.from], m_itemOfLeaf[leaf], edge);
        findUShapes(m_model, m_outline);
        return std::move(m_outline);
    }

private:
    ItemId attach(Item item, ItemId parent) {
        if (parent != none<ItemId>) {
            item.parent = parent;
            item.depth = m_outline.items[parent].depth + 1;
            item.position = static_cast<std::uint32_t>(m_outline.items[parent].children.size());
        }
        const ItemId id = m_outline.items.add(std::move(item));
        if (parent != none<ItemId>)
            m_outline.items[parent].children.push_back(id);
        return id;
    }

    void addGroup(const Cluster& cluster, ItemId parent) {
        Item item{.label = cluster.label, .repeats = cluster.repeats};
        if (cluster.scope != none<ScopeId> && static_cast<std::size_t>(cluster.scope) < m_leaves.ownScopes) {
            item.scope = cluster.scope;
            item.detail = m_leaves.scopes.scopes[cluster.scope].className;
        }
        item.isBundle =
            parent != none<ItemId> && std::ranges::all_of(cluster.leaves, [&](LeafId leaf) {
                return m_leaves.all[leaf].kind == Item::Kind::Input || m_leaves.all[leaf].kind == Item::Kind::Output;
            });
        const ItemId group = attach(std::move(item), parent);
        for (const Cluster& child : cluster.children) {
            if (child.isLeaf())
                addLeaf(child, group);
            else
                addGroup(child, group);
        }
    }

    void addLeaf(const Cluster& cluster, ItemId parent) {
        const Leaf& leaf = m_leaves.all[cluster.leaves.front()];
        Item item{.kind = leaf.kind, .node = leaf.node, .value = leaf.value, .folded = leaf.folded};
        if (leaf.kind == Item::Kind::Node) {
            item.label = printable(m_model.nodes[leaf.node].op);
            item.detail = cluster.label.empty() ? shortName(m_model.nodes[leaf.node]) : cluster.label;
            if (item.detail == item.label)
                item.detail.clear();
            for (const ValueId input : present(m_model.nodes[leaf.node].inputs))
                if (isFloat(m_model.values[input].type.element) &&
                    std::ranges::count(leaf.inputs, input, &LeafEdge::value) == 0)
                    addOnce(item.operands, input);
        } else {
            const Value& value = m_model.values[leaf.value];
            item.label = printable(value.name);
            item.detail = value.type.shape ? describeShape(value.type.shape) : describeType(value.type);
        }
        const ItemId id = m_itemOfLeaf[cluster.leaves.front()] = attach(std::move(item), parent);
        if (leaf.node != none<NodeId>)
            m_outline.itemOf[leaf.node] = id;
        for (const NodeId node : leaf.folded)
            m_outline.itemOf[node] = id;
    }

    /// Climbs from both ends to the group in which they meet.
    void connect(ItemId from, ItemId to, const LeafEdge& edge) {
        auto& items = m_outline.items;
        if (edge.isStub)
            m_outline.stubs.try_emplace(edge.value, StubTensor{m_leaves.stubNames.at(edge.value), from, to});
        else
            m_outline.flows.push_back({from, to, edge.value, edge.use});
        while (true) {
            if (edge.isStub) {
                addOnce(items[from].stubsOut, edge.value);
                addOnce(items[to].stubsIn, edge.value);
            }
            if (items[from].parent == items[to].parent)
                break;
            ItemId& deeper = items[from].depth > items[to].depth ? from : to;
            deeper = items[deeper].parent;
        }
        if (edge.isStub)
            return;
        std::vector<Link>& links = items[items[from].parent].links;
        const auto [entry, isNew] = m_linkIndex.try_emplace({from, to}, links.size());
        if (isNew)
            links.push_back({items[from].position, items[to].position});
        addOnce(links[entry->second].values, edge.value);
    }

    const Model& m_model;
    const Leaves& m_leaves;
    Outline m_outline;
    IdVector<LeafId, ItemId> m_itemOfLeaf;
    std::map<std::pair<ItemId, ItemId>, std::size_t> m_linkIndex;
};

} // namespace

std::vector<NodeId> Outline::nodesIn(ItemId item) const {
    std::vector<NodeId> nodes;
    for (std::vector<ItemId> open{item}; !open.empty();) {
        const Item& next = items[open.back()];
        open.pop_back();
        open.insert(open.end(), next.children.begin(), next.children.end());
        nodes.insert(nodes.end(), next.folded.begin(), next.folded.end());
        if (next.node != none<NodeId>)
            nodes.push_back(next.node);
    }
    std::ranges::sort(nodes);
    return nodes;
}

bool Outline::contains(ItemId outer, ItemId inner) const {
    while (items[inner].depth > items[outer].depth)
        inner = items[inner].parent;
    return inner == outer;
}

OutlinePtr makeOutline(const Model& model, const ScopeTree& scopes, const OutlineOptions& options) {
    Leaves leaves = findLeaves(model, scopes, options);
    if (options.usesStubs) {
        makeStubs(model, leaves);
        bundleCaches(model, leaves);
    }
    Cluster root = clusterByScope(leaves);
    if (options.stacksRepeats)
        stackRepeats(model, leaves, root);
    foldSideWork(leaves, root);
    cutLargeGroups(model, leaves, root);
    return std::make_shared<Outline>(OutlineBuilder(model, leaves).run(root));
}

} // namespace halfscope
