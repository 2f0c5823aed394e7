#include "core/report/html_report.h"

#include "core/base/text.h"
#include "core/report/depth_plot.h"
#include "core/report/markup.h"

namespace halfscope {
namespace {

constexpr std::string_view styleSheet =
#include "embedded/report.css.inc"
    ;

using Cells = std::vector<std::string>;

std::string element(std::string_view tag, std::string_view text) {
    return formatted("<{0}>{1}</{0}>", tag, asMarkup(text));
}

std::string table(const Cells& headings, const std::vector<Cells>& rows) {
    const auto line = [](const Cells& cells, std::string_view tag) {
        std::string html = "<tr>";
        for (const std::string& cell : cells)
            html += element(tag, cell);
        return html + "</tr>\n";
    };
    std::string html = "<table>\n" + line(headings, "th");
    for (const Cells& row : rows)
        html += line(row, "td");
    return html + "</table>\n";
}

std::string folded(std::string_view summary, std::string_view html) {
    return formatted("<details>{}\n{}</details>\n", element("summary", summary), html);
}

std::string listOutputs(const Verdict& verdict) {
    std::vector<Verdict::Output> outputs = verdict.outputs;
    std::ranges::stable_sort(outputs, std::greater(), &Verdict::Output::excess);
    std::vector<Cells> rows;
    rows.reserve(outputs.size());
    for (const Verdict::Output& output : outputs)
        rows.push_back({output.name, output.describeFigure(), output.criterion.describeLimit(),
                        formatError(output.maxError, output.mismatch), output.note});
    return folded(formatted("{}, the nearest to its limit first", countOf(rows.size(), "output")),
                  table({"Output", "Measured", "Limit", "Max error", "Note"}, rows));
}

std::string listBlockedNodes(const ModelOutcome& model) {
    constexpr std::size_t mostRows = 500;
    const Plan& plan = *model.delivery.plan;
    std::vector<Cells> rows;
    for (const NodeId id : plan.nodes.ids())
        if (const Node& node = plan.model().nodes[id]; plan.nodes[id].isBlocked() && rows.size() < mostRows)
            rows.push_back({node.id, std::string(node.op),
                            model.untuned->nodes[id].isBlocked() ? explain(plan, id) : "tuning added it"});
    if (rows.empty())
        return {};
    const std::string all = countOf(plan.totals.blockedNodes, "node") + " kept in float32";
    return folded(rows.size() < plan.totals.blockedNodes ? formatted("The first {} of {}", rows.size(), all) : all,
                  table({"Node", "Operator", "Why"}, rows));
}

std::string describeModel(const ModelOutcome& model) {
    const bool isConverted = model.delivery.kind == Delivery::Kind::Converted;
    std::string html = formatted("<section>\n<h2>{} <span class=\"badge {}\">{}</span></h2>\n<dl>\n",
                                 asMarkup(model.name), isConverted ? keyOf(model.proof) : "other", model.standing());
    for (const Fact& fact : factsOn(model))
        html += element("dt", fact.label) + element("dd", fact.text) + "\n";
    html += "</dl>\n";
    if (!isConverted)
        return html + "</section>\n";
    if (const std::string plot = plotMagnitudesByDepth(*model.delivery.plan, model.delivery.ranges); !plot.empty())
        html += formatted("<figure>{}<figcaption>The largest value along the model, in the nodes that became "
                          "<span class=\"half\">&#9679;</span> {} and in those that stay "
                          "<span class=\"full\">&#9679;</span> float32. The line is the residual stream. "
                          "Point at a dot for its name.</figcaption></figure>\n",
                          plot, model.delivery.plan->half->name);
    if (model.verdict)
        html += listOutputs(*model.verdict);
    return html + listBlockedNodes(model) + "</section>\n";
}

} // namespace

std::string htmlReport(const Outcome& outcome) {
    const std::string_view proof = keyOf(outcome.proof());
    std::string html =
        formatted(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}: {1} - Halfscope</title>
<style>{2}</style>
<h1>{0} <span class="badge {1}">{1}</span></h1>
<p class="reason">{3}.</p>
<ul>
)",
                  asMarkup(outcome.source.string()), proof, styleSheet, asMarkup(asSentence(outcome.reason())));
    for (const std::string& line : closingLinesOf(outcome))
        html += element("li", line) + "\n";
    html += "</ul>\n";
    for (const ModelOutcome& model : outcome.models)
        html += describeModel(model);
    return html + "</html>\n";
}

} // namespace halfscope
