#include "core/hierarchy/columns.h"

#include "core/base/formatted.h"
#include "core/base/saved_json.h"

#include <algorithm>
#include <map>

namespace halfscope {

Columns simpleColumns(const RowGraph& graph) {
    std::vector<const RowGraph::Step*> source(graph.stops.size());
    for (const RowGraph::Step& step : graph.steps)
        if (!source[step.to] || step.weight > source[step.to]->weight)
            source[step.to] = &step;
    std::map<int, std::vector<std::size_t>> rows;
    for (std::size_t stop = 0; stop < graph.stops.size(); ++stop)
        rows[graph.stops[stop].row].push_back(stop);
    Columns columns(graph.stops.size());
    for (auto& [row, stops] : rows) {
        for (const std::size_t stop : stops)
            if (const RowGraph::Step* step = source[stop])
                columns[stop] = columns[step->from] + step->fromOffset - step->toOffset;
        std::ranges::stable_sort(stops, {}, [&](std::size_t stop) { return columns[stop]; });
        for (std::size_t index = 1; index < stops.size(); ++index) {
            const int apart =
                ((graph.stops[stops[index - 1]].width + graph.stops[stops[index]].width) / 2) + RowGraph::gap;
            columns[stops[index]] = std::max(columns[stops[index]], columns[stops[index - 1]] + apart);
        }
    }
    return columns;
}

std::string encode(const RowGraph& graph) {
    // Written directly, since the window makes one for every open group just to look it up.
    std::string text = R"({"stops":[)";
    for (const RowGraph::Stop& stop : graph.stops)
        text += formatted("{}[{},{}]", text.ends_with('[') ? "" : ",", stop.row, stop.width);
    text += R"(],"steps":[)";
    for (const RowGraph::Step& step : graph.steps)
        text += formatted("{}[{},{},{},{},{}]", text.ends_with('[') ? "" : ",", step.from, step.to, step.fromOffset,
                          step.toOffset, step.weight);
    return text + "]}";
}

std::string encode(const Columns& columns) {
    return Json(columns).dump();
}

Result<RowGraph> decodeRowGraph(std::string_view line) try {
    const Json json = Json::parse(line);
    RowGraph graph;
    for (const Json& stop : json.at("stops"))
        graph.stops.push_back({stop.at(0), stop.at(1)});
    for (const Json& step : json.at("steps")) {
        graph.steps.push_back({step.at(0), step.at(1), step.at(2), step.at(3), step.at(4)});
        if (std::max(graph.steps.back().from, graph.steps.back().to) >= graph.stops.size())
            return fail("an edge names a box that does not exist");
    }
    return graph;
} catch (const Json::exception& error) {
    return fail("a layout request is damaged: {}", error.what());
}

Result<Columns> decodeColumns(std::string_view line, const RowGraph& graph) try {
    Columns columns = Json::parse(line).get<Columns>();
    if (columns.size() != graph.stops.size())
        return fail("the layout does not fit its request");
    return columns;
} catch (const Json::exception& error) {
    return fail("a layout is damaged: {}", error.what());
}

} // namespace halfscope
