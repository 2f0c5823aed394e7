#include "app/layout/dot_layout.h"

#include <graphviz/gvc.h>
#include <graphviz/gvplugin.h>

#include <array>
#include <span>

// Linked in, so that Graphviz neither searches for plugins nor loads the ones that draw.
#ifdef _WIN32
extern "C" __declspec(dllimport) gvplugin_library_t gvplugin_dot_layout_LTX_library;
#else
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library; // NOLINT(readability-identifier-naming)
#endif

namespace halfscope {
namespace {

constexpr double pointsPerInch = 72;
/// Past this many boxes and edges, dot needs its shortcuts to finish in good time.
constexpr std::size_t largeGraph = 500;

void set(void* object, std::string name, const std::string& value) {
    agsafeset(object, name.data(), value.c_str(), "");
}

std::string inches(double points) {
    return formatted("{}", points / pointsPerInch);
}

void configure(Agraph_t* graph, const LayoutRequest& request) {
    set(graph, "nodesep", inches(LayoutRequest::boxGap));
    set(graph, "ranksep", inches(LayoutRequest::rowGap));
    if (request.sizes.size() + request.edges.size() > largeGraph) {
        set(graph, "nslimit", "1");
        set(graph, "nslimit1", "1");
        set(graph, "splines", "line");
    }
}

Agnode_t* addBox(Agraph_t* graph, const Point& size) {
    Agnode_t* node = agnode(graph, nullptr, 1);
    set(node, "shape", "box");
    set(node, "fixedsize", "true");
    set(node, "label", " ");
    set(node, "width", inches(size.x));
    set(node, "height", inches(size.y));
    return node;
}

GVC_t* makeContext() {
    static const std::array<lt_symlist_t, 2> plugins{
        {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {}}};
    return gvContextPlugins(plugins.data(), 0);
}

} // namespace

DotLayout::DotLayout() : m_context(makeContext(), gvFreeContext) {}

Result<Layout> DotLayout::run(const LayoutRequest& request) const {
    const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agopen(nullptr, Agdirected, nullptr), agclose);
    configure(graph.get(), request);
    std::vector<Agnode_t*> nodes;
    nodes.reserve(request.sizes.size());
    for (const Point& size : request.sizes)
        nodes.push_back(addBox(graph.get(), size));
    std::vector<Agedge_t*> edges;
    for (const auto& [from, to] : request.edges) {
        edges.push_back(agedge(graph.get(), nodes[from], nodes[to], nullptr, 1));
        set(edges.back(), "arrowhead", "none");
        // The main line of the flow is drawn straight, and skip connections bend around it.
        set(edges.back(), "weight", to == from + 1 ? "4" : "1");
    }
    if (gvLayout(m_context.get(), graph.get(), "dot") != 0)
        return fail("dot failed");

    const boxf bounds = GD_bb(graph.get());
    const auto place = [&](const pointf& point) { return Point{point.x - bounds.LL.x, bounds.UR.y - point.y}; };
    Layout layout{.size = {bounds.UR.x - bounds.LL.x, bounds.UR.y - bounds.LL.y}};
    for (Agnode_t* node : nodes)
        layout.centres.push_back(place(ND_coord(node)));
    for (Agedge_t* edge : edges) {
        std::vector<Point>& route = layout.routes.emplace_back();
        if (const splines* curves = ED_spl(edge); curves && curves->size > 0) {
            for (const pointf& point : std::span(curves->list->list, curves->list->size))
                route.push_back(place(point));
        } else { // Dot gives up on an edge now and then.
            const Point start = place(ND_coord(agtail(edge)));
            const Point end = place(ND_coord(aghead(edge)));
            route = {start, start, end, end};
        }
    }
    gvFreeLayout(m_context.get(), graph.get());
    return layout;
}

} // namespace halfscope
