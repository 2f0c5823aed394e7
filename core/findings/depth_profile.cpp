#include "core/findings/depth_profile.h"

#include "core/base/brief_text.h"
#include "core/base/text.h"
#include "core/ops/op_traits.h"

namespace halfscope {
namespace {

constexpr double leastJump = 1.5;

float peakOfValue(const RangeTable& ranges, ValueId value) {
    const Range* range = ranges.find(value);
    return range ? range->peak() : 0;
}

DepthPoint::Kind kindOfTensor(const Plan& plan, NodeId node, const Range& range) {
    // Nothing but a stand-in for infinity comes so near the end of float32.
    constexpr float standIn = 1e30F;
    const bool isHugelyNegative = range.inf > 0 || -range.min > std::min(plan.risks.threshold, float16.limit / 2);
    if (plan.risks.ofNode[node].kind == RiskKind::Mask && isHugelyNegative)
        return DepthPoint::Kind::Mask;
    if (range.inf > 0 || range.nan > 0)
        return DepthPoint::Kind::NotFinite;
    return -range.min > standIn && range.max < standIn ? DepthPoint::Kind::Mask : DepthPoint::Kind::Ordinary;
}

bool outgrowsFormat(const Plan& plan, NodeId node) {
    const Risk& risk = plan.risks.ofNode[node];
    return risk.blocks && risk.kind >= RiskKind::Mask && plan.nodes[node].precision == Precision::Half;
}

std::vector<DepthPoint> measurePoints(const Plan& plan, const RangeTable& ranges) {
    const Model& model = plan.model();
    std::vector<DepthPoint> points;
    for (const NodeId id : model.nodes.ids()) {
        const Node& node = model.nodes[id];
        if (!node.bodies.empty()) // Its results are those of nodes inside.
            continue;
        DepthPoint point{.node = id, .breaks = outgrowsFormat(plan, id)};
        for (const ValueId output : present(node.outputs)) {
            const Range* range = ranges.find(output);
            if (!range || sourceOfElements(model, output))
                continue;
            const DepthPoint::Kind kind = kindOfTensor(plan, id, *range);
            if (std::pair(kind, range->peak()) > std::pair(point.kind, point.peak)) {
                point.value = output;
                point.kind = kind;
                point.peak = point.exportedPeak = range->peak();
            }
        }
        if (point.value != none<ValueId>)
            points.push_back(point);
    }
    return points;
}

/// The scope's path, less the wrappers around the section at `position`.
std::string pathFromSection(const DepthAxis& axis, const ScopeTree& tree, ScopeId scope, double position) {
    const std::string& path = tree.scopes[scope].path;
    const auto below = [&](ScopeId outer) {
        return outer == rootScope ? path : path.substr(std::min(path.size(), tree.scopes[outer].path.size() + 1));
    };
    if (position < 0) {
        ScopeId body = scope;
        while (body != rootScope && tree.scopes[tree.scopes[body].parent].owner == none<NodeId>)
            body = tree.scopes[body].parent;
        return below(body);
    }
    const Section& section = axis.sectionAt(position);
    if (section.scope == none<ScopeId>)
        return section.number.empty() ? "" : section.name;
    return below(tree.commonAncestor(section.wrapper, scope));
}

/// The outermost module that holds the maker and not the sum.
std::string moduleOf(const DepthProfile& profile, const ScopeTree& tree, const Join& join) {
    const ScopeId inner = tree.scopeOf[join.maker];
    const ScopeId shared = tree.commonAncestor(inner, tree.scopeOf[join.node]);
    if (shared == inner)
        return profile.placeOf(tree, join.maker);
    return pathFromSection(profile.axis, tree, tree.childToward(shared, inner), profile.axis.positions[join.maker]);
}

void addLines(DepthProfile& profile) {
    const IdVector<JoinId, Join>& joins = profile.streams.joins;
    const auto addPoint = [&](StreamLine& line, ValueId value) {
        const NodeId node = profile.model->values[value].producer;
        const float peak = peakOfValue(*profile.ranges, value);
        if (node == none<NodeId> || peak == 0)
            return;
        const double position = profile.axis.positions[node];
        if (position > (line.points.empty() ? 0 : line.points.back().position))
            line.points.push_back(
                {.node = node, .value = value, .position = position, .peak = peak, .exportedPeak = peak});
    };
    IdVector<JoinId, std::size_t> lineOf(joins.size());
    for (const JoinId id : joins.ids()) {
        const Join& join = joins[id];
        if (join.previous == none<JoinId>) {
            lineOf[id] = profile.lines.size();
            addPoint(profile.lines.emplace_back(StreamLine{.isNested = join.isNested}), join.carried);
        } else {
            lineOf[id] = lineOf[join.previous];
        }
        addPoint(profile.lines[lineOf[id]], join.sum);
    }
    std::erase_if(profile.lines, [](const StreamLine& line) { return line.points.size() < (line.isNested ? 3 : 2); });
}

void addJumps(DepthProfile& profile, const ScopeTree& scopes) {
    const IdVector<JoinId, Join>& joins = profile.streams.joins;
    for (const JoinId id : joins.ids()) {
        const Join& join = joins[id];
        Jump jump{.join = id,
                  .maker = join.maker,
                  .position = profile.axis.positions[join.node],
                  .before = peakOfValue(*profile.ranges, join.carried),
                  .after = peakOfValue(*profile.ranges, join.sum)};
        // Where a norm follows each sum, what is carried is always small.
        if (join.previous != none<JoinId>)
            jump.before = std::max(jump.before, peakOfValue(*profile.ranges, joins[join.previous].sum));
        if (jump.before == 0 || jump.factor() < leastJump || jump.position < 0 || join.maker == none<NodeId>)
            continue;
        jump.module = moduleOf(profile, scopes, join);
        profile.jumps.push_back(std::move(jump));
    }
    std::ranges::stable_sort(profile.jumps, std::greater(), &Jump::factor);
}

} // namespace

std::string Jump::describeFactor() const {
    return "×" + (factor() < 9.95 ? formatted("{:.1f}", factor()) : formatBrief(std::round(factor())));
}

const Jump& decisiveOf(std::span<const Jump> jumps) {
    const float least = std::ranges::max_element(jumps, {}, &Jump::after)->after / 10;
    return *std::ranges::max_element(jumps, {},
                                     [&](const Jump& jump) { return std::pair(jump.after >= least, jump.factor()); });
}

const DepthPoint* DepthProfile::pointOf(NodeId node) const {
    const auto found = std::ranges::find(points, node, &DepthPoint::node);
    return found == points.end() ? nullptr : &*found;
}

std::string DepthProfile::placeOf(const ScopeTree& scopes, NodeId node) const {
    const std::string path = pathFromSection(axis, scopes, scopes.scopeOf[node], axis.positions[node]);
    const Node& named = model->nodes[node];
    return (path.empty() ? "" : path + "/") + (named.name.empty() ? printable(named.id) : shortName(named));
}

std::vector<Jump> DepthProfile::jumpsBehind(NodeId node) const {
    JoinId last = none<JoinId>;
    for (const ValueId output : present(model->nodes[node].outputs)) {
        // A product hides where its input's size came from, and a norm before it has undone that anyway.
        const ResidualStreams::Trace& trace = streams.traces[output];
        if (trace.products == 0 && trace.join != none<JoinId>)
            last = trace.join;
        else if (trace.feeds != none<JoinId>)
            last = trace.feeds;
    }
    std::vector<Jump> chain;
    float lowestSince = Range::infinity;
    for (JoinId id = last; id != none<JoinId>; id = streams.joins[id].previous) {
        const auto jump = std::ranges::find(jumps, id, &Jump::join);
        if (jump != jumps.end() && lowestSince > std::sqrt(double{jump->before} * jump->after))
            chain.push_back(*jump);
        const Join& join = streams.joins[id];
        lowestSince = std::min({lowestSince, peakOfValue(*ranges, join.sum), peakOfValue(*ranges, join.carried)});
    }
    std::ranges::reverse(chain);
    return chain;
}

DepthProfile profileDepth(const Plan& plan, const RangesPtr& ranges) {
    const Model& model = plan.model();
    DepthProfile profile{.model = plan.subject->model, .ranges = ranges};
    if (ranges->run) {
        profile.points = measurePoints(plan, *ranges);
        profile.streams = findResidualStreams(model, *ranges);
    } else {
        profile.streams.traces = IdVector<ValueId, ResidualStreams::Trace>(model.values.size());
    }
    std::vector<NodeId> nodes;
    std::ranges::transform(profile.points, std::back_inserter(nodes), &DepthPoint::node);
    profile.axis = layOutDepth(model, plan.subject->scopes, profile.streams, nodes);
    for (DepthPoint& point : profile.points)
        point.position = profile.axis.positions[point.node];
    std::ranges::sort(profile.points, {}, &DepthPoint::position);
    addLines(profile);
    addJumps(profile, plan.subject->scopes);
    return profile;
}

IdVector<NodeId, std::vector<NodeId>> successorsOf(const Conversion& conversion) {
    IdVector<NodeId, std::vector<NodeId>> successors(conversion.source->model->nodes.size());
    for (const NodeId node : conversion.result->model->nodes.ids())
        for (const NodeId member : conversion.result->fromSource.originOf(node).members)
            successors[member].push_back(node);
    return successors;
}

DepthProfile profileDepth(const Conversion& conversion) {
    DepthProfile profile = profileDepth(*conversion.sourcePlan, conversion.source->ranges);
    if (!conversion.isRewritten())
        return profile;
    profile.isRewritten = true;
    profile.isRescaled = !conversion.result->rescalings.empty();
    const Lineage& lineage = conversion.result->fromSource;
    IdVector<ValueId, std::optional<int>> exponents(profile.model->values.size());
    for (const ValueId value : conversion.result->model->values.ids())
        for (const ValueId source : lineage.sourcesOf(value))
            exponents[source] = lineage.exponentOf(value);

    const IdVector<NodeId, std::vector<NodeId>> successors = successorsOf(conversion);
    for (DepthPoint& point : profile.points) {
        const std::optional<int>& exponent = exponents[point.value];
        point.exportedPeak = exponent ? std::ldexp(point.peak, -*exponent) : 0;
        point.breaks = std::ranges::any_of(successors[point.node],
                                           [&](NodeId node) { return outgrowsFormat(*conversion.plan, node); });
    }
    for (StreamLine& line : profile.lines) {
        int exponent = 0; // A sum inside a fused norm has the scale of the one before it.
        for (DepthPoint& point : line.points) {
            exponent = exponents[point.value].value_or(exponent);
            point.exportedPeak = std::ldexp(point.peak, -exponent);
        }
    }
    return profile;
}

} // namespace halfscope
