#include "core/findings/depth_axis.h"

#include "core/base/formatted.h"

#include <map>
#include <numeric>

namespace halfscope {
namespace {

struct Stretch {
    Section section;
    std::vector<NodeId> nodes;
};

/// The scopes that are shown by their parts: those that wrap the layers, or nearly the whole model.
IdVector<ScopeId, bool> findWrappers(const ScopeTree& tree, std::span<const NodeId> nodes) {
    struct Contents {
        std::size_t nodes = 0;
        std::size_t numberedChildren = 0;
        bool hasLayers = false;
        bool hasChildren = false;
    };
    IdVector<ScopeId, Contents> contents(tree.scopes.size());
    for (const NodeId node : nodes)
        ++contents[tree.scopeOf[node]].nodes;
    for (const ScopeId id : tree.scopes.ids() | std::views::drop(1) | std::views::reverse) {
        if (contents[id].nodes == 0)
            continue;
        Contents& outer = contents[tree.scopes[id].parent];
        outer.nodes += contents[id].nodes;
        outer.numberedChildren += numberOf(tree.scopes[id].name).empty() ? 0 : 1;
        outer.hasLayers = outer.hasLayers || contents[id].hasLayers || outer.numberedChildren > 1;
        outer.hasChildren = true;
    }

    IdVector<ScopeId, bool> isWrapper(tree.scopes.size());
    isWrapper[rootScope] = true;
    for (const ScopeId id : tree.scopes.ids() | std::views::drop(1)) {
        const Scope& scope = tree.scopes[id];
        const Contents& own = contents[id];
        const double share = static_cast<double>(own.nodes) / static_cast<double>(nodes.size());
        const bool isBody = tree.scopes[scope.parent].owner != none<NodeId>;
        const bool isAmongLayers = contents[scope.parent].numberedChildren > 1;
        const bool isLarge = share > 0.5 || (own.hasLayers && share > 0.12);
        isWrapper[id] = isWrapper[scope.parent] && (isBody || (own.hasChildren && isLarge && !isAmongLayers));
    }
    return isWrapper;
}

/// An encoder and a decoder may both have a "layers.0".
void tellNamesakesApart(const ScopeTree& tree, std::vector<Stretch>& stretches) {
    std::map<std::pair<GraphId, std::string>, int> counts;
    for (const Stretch& stretch : stretches)
        ++counts[{stretch.section.graph, stretch.section.name}];
    for (Stretch& stretch : stretches) {
        Section& section = stretch.section;
        if (counts[{section.graph, section.name}] > 1 && section.wrapper != rootScope) {
            section.name = tree.scopes[section.wrapper].name + "/" + section.name;
            section.wrapper = tree.scopes[section.wrapper].parent;
        }
    }
}

/// Empty if most nodes lie in no module. The others join the module of the node before them.
std::vector<Stretch> stretchesByName(const Model& model, const ScopeTree& tree, std::span<const NodeId> nodes) {
    const IdVector<ScopeId, bool> isWrapper = findWrappers(tree, nodes);
    std::map<ScopeId, std::vector<NodeId>> members;
    std::vector<NodeId> waiting;
    ScopeId last = none<ScopeId>;
    GraphId lastGraph = mainGraph;
    std::size_t loose = 0;
    for (const NodeId node : nodes) {
        ScopeId scope = tree.scopeOf[node];
        waiting.push_back(node);
        if (isWrapper[scope]) {
            ++loose;
            if (last == none<ScopeId> || model.nodes[node].graph != lastGraph)
                continue;
        } else {
            while (!isWrapper[tree.scopes[scope].parent])
                scope = tree.scopes[scope].parent;
            last = scope;
            lastGraph = model.nodes[node].graph;
        }
        std::ranges::copy(std::exchange(waiting, {}), std::back_inserter(members[last]));
    }
    if (2 * loose > nodes.size())
        return {};
    std::ranges::copy(waiting, std::back_inserter(members[last]));

    std::vector<Stretch> stretches;
    for (auto& [scope, held] : members) {
        const std::string& name = tree.scopes[scope].name;
        const GraphId graph = model.nodes[held[held.size() / 2]].graph;
        stretches.push_back({{.name = name,
                              .number = std::string(numberOf(name)),
                              .scope = scope,
                              .wrapper = tree.scopes[scope].parent,
                              .graph = graph},
                             std::move(held)});
    }
    tellNamesakesApart(tree, stretches);
    // By the middle node, since exporters move a few to the front.
    std::ranges::sort(stretches, {}, [](const Stretch& each) { return each.nodes[each.nodes.size() / 2]; });
    return stretches;
}

/// How many blocks make one layer: the least step at which their sizes mostly repeat.
std::size_t blocksPerLayer(const std::vector<std::vector<NodeId>>& blocks) {
    constexpr std::size_t most = 4;
    for (std::size_t step = 1; step <= most && step + 1 < blocks.size(); ++step) {
        std::size_t alike = 0;
        for (std::size_t index = 1; index + step < blocks.size(); ++index)
            alike += blocks[index].size() == blocks[index + step].size() ? 1 : 0;
        if (2 * alike > blocks.size() - step - 1)
            return step;
    }
    return 1;
}

void addStretchesByStream(GraphId graph, std::span<const NodeId> nodes, const IdVector<NodeId, bool>& endsBlock,
                          std::vector<Stretch>& stretches) {
    std::vector<std::vector<NodeId>> blocks;
    std::vector<NodeId> rest;
    for (const NodeId node : nodes) {
        rest.push_back(node);
        if (endsBlock[node])
            blocks.push_back(std::exchange(rest, {}));
    }
    const std::size_t step = blocksPerLayer(blocks);
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        const std::string number = std::to_string(index / step);
        if (index % step == 0)
            stretches.push_back({{.name = "layer " + number, .number = number, .graph = graph}});
        std::ranges::copy(blocks[index], std::back_inserter(stretches.back().nodes));
    }
    if (!rest.empty())
        stretches.push_back({{.name = blocks.empty() ? "nodes" : "head", .graph = graph}, rest});
}

std::vector<Stretch> stretchesByStream(const Model& model, const ResidualStreams& streams,
                                       std::span<const NodeId> nodes) {
    IdVector<NodeId, bool> endsBlock(model.nodes.size());
    for (const Join& join : streams.joins)
        endsBlock[join.node] = !join.isNested;
    std::vector<Stretch> stretches;
    while (!nodes.empty()) {
        const GraphId graph = model.nodes[nodes.front()].graph;
        const auto end = std::ranges::find_if(nodes, [&](NodeId node) { return model.nodes[node].graph != graph; });
        addStretchesByStream(graph, {nodes.begin(), end}, endsBlock, stretches);
        nodes = {end, nodes.end()};
    }
    return stretches;
}

} // namespace

std::string_view numberOf(std::string_view name) {
    const std::size_t start = name.find_last_not_of("0123456789") + 1;
    return start == 0 || name[start - 1] == '.' || name[start - 1] == '_' ? name.substr(start) : "";
}

const Section& DepthAxis::sectionAt(double position) const {
    const auto found = std::ranges::upper_bound(sections, position, {}, &Section::end);
    return found == sections.end() ? sections.back() : *found;
}

DepthAxis layOutDepth(const Model& model, const ScopeTree& scopes, const ResidualStreams& streams,
                      std::span<const NodeId> nodes) {
    DepthAxis axis{.positions = IdVector<NodeId, double>(model.nodes.size(), -1)};
    if (nodes.empty())
        return axis;
    std::vector<Stretch> stretches = stretchesByName(model, scopes, nodes);
    if (stretches.empty())
        stretches = stretchesByStream(model, streams, nodes);

    // A module of a few nodes, such as the head, still gets room for its name.
    const double least = 0.04 * static_cast<double>(nodes.size());
    const double fair = 1.5 * static_cast<double>(nodes.size()) / static_cast<double>(stretches.size());
    std::vector<double> widths;
    widths.reserve(stretches.size());
    for (const Stretch& stretch : stretches)
        widths.push_back(std::max(static_cast<double>(stretch.nodes.size()),
                                  stretch.section.number.empty() ? std::min(least, fair) : 0));
    const double total = std::reduce(widths.begin(), widths.end());
    for (std::size_t index = 0; index < stretches.size(); ++index) {
        auto& [section, held] = stretches[index];
        section.start = axis.sections.empty() ? 0 : axis.sections.back().end;
        section.end = section.start + (widths[index] / total);
        for (std::size_t rank = 0; rank < held.size(); ++rank)
            axis.positions[held[rank]] = std::lerp(
                section.start, section.end, (static_cast<double>(rank) + 0.5) / static_cast<double>(held.size()));
        axis.sections.push_back(std::move(section));
    }
    return axis;
}

} // namespace halfscope
