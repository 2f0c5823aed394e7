#include "app/layout/dot_layout.h"

#include "core/base/formatted.h"

#include <graphviz/gvc.h>
#include <graphviz/gvplugin.h>

#include <array>
#include <cmath>
#include <set>

// Linked in, so that Graphviz neither searches for plugins nor loads the ones that draw.
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library; // NOLINT(readability-identifier-naming)

namespace halfscope {
namespace {

constexpr double pointsPerInch = 72;
/// Past this many stops and steps, dot needs its shortcuts to finish in good time.
constexpr std::size_t largeGraph = 1500;
/// Graphviz keeps a table's width in sixteen bits.
constexpr int widestTable = 60'000;

void set(void* object, std::string name, const std::string& value) {
    agsafeset(object, name.data(), value.c_str(), "");
}

std::string inches(double points) {
    return formatted("{}", points / pointsPerInch);
}

void configure(Agraph_t* graph, const RowGraph& request) {
    set(graph, "nodesep", inches(RowGraph::gap));
    set(graph, "splines", "none");
    if (request.stops.size() + request.steps.size() > largeGraph)
        set(graph, "nslimit", "1");
}

/// The cells of a table are the only ports that dot takes at any place along a node.
std::string tableOfPorts(int width, const std::set<int>& offsets) {
    std::string table = R"(<table border="0" cellpadding="0" cellspacing="0"><tr>)";
    int edge = -width / 2;
    const auto addCell = [&](int until, const std::string& attributes) {
        if (until > edge)
            table += formatted(R"(<td width="{}" height="2"{}></td>)", until - std::exchange(edge, until), attributes);
    };
    for (const int offset : offsets) {
        addCell(offset - 1, "");
        addCell(offset + 1, formatted(R"( port="p{}")", offset));
    }
    addCell(width / 2, "");
    return table + "</tr></table>";
}

Agnode_t* addStop(Agraph_t* graph, int width, const std::set<int>& ports) {
    Agnode_t* node = agnode(graph, nullptr, 1);
    if (ports.empty()) {
        set(node, "shape", "box");
        set(node, "fixedsize", "true");
        set(node, "label", "");
        set(node, "width", inches(width));
    } else {
        set(node, "shape", "plain");
        agsafeset_html(node, std::string("label").data(), tableOfPorts(width, ports).c_str(), "");
    }
    return node;
}

/// For each stop, the offsets at which steps meet it, unless all meet it at its centre.
std::vector<std::set<int>> portsOf(const RowGraph& request) {
    std::vector<std::set<int>> ports(request.stops.size());
    for (const RowGraph::Step& step : request.steps) {
        ports[step.from].insert(step.fromOffset);
        ports[step.to].insert(step.toOffset);
    }
    for (std::size_t stop = 0; stop < ports.size(); ++stop)
        if (ports[stop] == std::set{0} || request.stops[stop].width > widestTable)
            ports[stop].clear();
    return ports;
}

GVC_t* makeContext() {
    static const std::array<lt_symlist_t, 2> plugins{
        {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {}}};
    return gvContextPlugins(plugins.data(), 0);
}

} // namespace

DotLayout::DotLayout() : m_context(makeContext(), gvFreeContext) {}

Result<Columns> DotLayout::run(const RowGraph& request) const {
    const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agopen(nullptr, Agdirected, nullptr), agclose);
    configure(graph.get(), request);
    const std::vector<std::set<int>> ports = portsOf(request);
    std::vector<Agnode_t*> nodes;
    nodes.reserve(request.stops.size());
    for (std::size_t stop = 0; stop < request.stops.size(); ++stop)
        nodes.push_back(addStop(graph.get(), request.stops[stop].width, ports[stop]));
    // Every step spans one row, so the ranks that dot finds are the rows.
    for (const RowGraph::Step& step : request.steps) {
        Agedge_t* edge = agedge(graph.get(), nodes[step.from], nodes[step.to], nullptr, 1);
        set(edge, "weight", std::to_string(step.weight));
        if (!ports[step.from].empty())
            set(edge, "tailport", formatted("p{}", step.fromOffset));
        if (!ports[step.to].empty())
            set(edge, "headport", formatted("p{}", step.toOffset));
    }
    if (gvLayout(m_context.get(), graph.get(), "dot") != 0)
        return fail("dot failed");
    Columns columns;
    for (Agnode_t* node : nodes)
        columns.push_back(static_cast<int>(std::lround(ND_coord(node).x - ND_coord(nodes.front()).x)));
    gvFreeLayout(m_context.get(), graph.get());
    return columns;
}

} // namespace halfscope
