#include "core/interchange/range_reports.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"
#include "core/interchange/explorer_nodes.h"

namespace halfscope {
namespace {

std::string textCell(std::string_view text) {
    const bool looksLikeFormula =
        !trimmed(text).empty() && std::string_view("=+-@").find(trimmed(text).front()) != std::string_view::npos;
    std::string cell = looksLikeFormula ? "\"'" : "\"";
    for (const char letter : printable(text))
        cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

std::string numberCell(float number) {
    return std::isfinite(number) ? formatted("{}", number) : "";
}

std::string shapeCell(const Extents* shape) {
    std::vector<std::string> dims;
    if (shape)
        std::ranges::transform(*shape, std::back_inserter(dims), [](std::int64_t dim) { return std::to_string(dim); });
    return shape ? textCell(formatted("[{}]", join(dims, ", "))) : "";
}

Json nodeData(const ExplorerNodes& nodes, const RangeTable& ranges, float threshold) {
    constexpr const char* fits = "#cce9f8";
    constexpr const char* close = "#f4efbc";
    constexpr const char* overflows = "#ec9f84";
    Json results = Json::object();
    for (const auto& [id, outputs] : nodes) {
        Range made;
        for (const ValueId output : outputs)
            if (const Range* range = ranges.find(output))
                made.merge(*range);
        if (made.count == 0)
            continue;
        const char* color = made.peak() > threshold / 2 ? close : fits;
        results[id] = {{"value", made.peak()},
                       {"bgColor", made.peak() > threshold || made.nan + made.inf > 0 ? overflows : color}};
    }
    const Json thresholds{{{"value", threshold / 2}, {"bgColor", fits}},
                          {{"value", threshold}, {"bgColor", close}},
                          {{"value", std::numeric_limits<float>::max()}, {"bgColor", overflows}}};
    const char* name = ranges.run && ranges.run->hasRandomInputs ? "Peak magnitude (random inputs)" : "Peak magnitude";
    return {{"name", name}, {"results", results}, {"thresholds", thresholds}};
}

} // namespace

std::string rangesToCsv(const Model& model, const RangeTable& ranges) {
    // Without the byte order mark, Excel misreads names that are not ASCII.
    std::string text = "\xEF\xBB\xBF"
                       "tensor,node,op,shape,min,max,smallest,count,nan,inf,zero,peak_sample,inputs\r\n";
    const char* inputs = ranges.run && ranges.run->hasRandomInputs ? "random" : "real";
    for (const ValueId id : model.values.ids()) {
        const auto& tensor = ranges.tensors[id];
        if (!tensor)
            continue;
        const Value& value = model.values[id];
        const Node* producer = value.producer == none<NodeId> ? nullptr : &model.nodes[value.producer];
        const Range& range = tensor->range;
        text += formatted("{},{},{},{},{},{},{},{},{},{},{},{},{}\r\n", textCell(value.id),
                          producer ? textCell(producer->id) : "", producer ? textCell(producer->op) : "",
                          shapeCell(tensor->largestShape()), numberCell(range.min), numberCell(range.max),
                          numberCell(range.smallest), range.count, range.nan, range.inf, range.zero,
                          textCell(tensor->peakSample), value.constant ? "" : inputs);
    }
    return text;
}

Result<std::string> rangesToModelExplorer(const Model& model, const RangeTable& ranges, float threshold) {
    HS_ASSIGN(const ExplorerGraphs graphs, findExplorerGraphs(model));
    Json byGraph = Json::object();
    for (const auto& [id, nodes] : graphs.byId)
        byGraph[id] = nodeData(nodes, ranges, threshold);
    // Data that names no graph goes to the one that is open.
    return dumpJson(byGraph.size() == 1 ? byGraph[graphs.mainId] : byGraph, 1) + "\n";
}

} // namespace halfscope
