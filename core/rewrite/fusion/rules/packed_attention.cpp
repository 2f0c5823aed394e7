// The projections of one tensor to queries, keys and values, as one product.

#include "core/rewrite/fusion/recipes.h"
#include "core/rewrite/fusion/rules/rules.h"

namespace halfscope::rules {
namespace {

struct Projection {
    ValueId input;
    ValueId weight;
    ValueId bias;
    ValueId output;
};

std::optional<Projection> findProjection(const Matcher& match, ValueId output) {
    const auto biased = match.biased(match.producer(output));
    const ValueId product = biased ? biased->first : output;
    const Node* node = match.producer(product, {"MatMul"});
    if (!node || !match.hasOneReader(output) || !match.hasOneReader(product) || !match.weight(node->input(1)) ||
        match.shapeOf(node->input(1)).size() != 2 || match.shapeOf(node->input(0)).size() != 3 ||
        match.sizeOf(node->input(1), 0) <= 0 || !match.hasOneReader(node->input(1)))
        return {};
    return Projection{match.source(node->input(0)), match.source(node->input(1)),
                      biased ? match.source(biased->second) : none<ValueId>, output};
}

ValueId pack(const Matcher& match, PatchBuilder& build, std::span<const Projection> parts, ValueId Projection::* member,
             std::int64_t groups) {
    std::vector<ValueId> sources;
    std::vector<const onnx::TensorProto*> tensors;
    for (const Projection& part : parts)
        tensors.push_back(match.weight(sources.emplace_back(part.*member)));
    const std::int64_t width = match.sizeOf(sources.front(), -1) * std::ssize(parts);
    const Integers dims =
        member == &Projection::bias ? Integers{width} : Integers{match.sizeOf(sources.front(), 0), width};
    return build.madeWeight(build.typeOf(sources.front()).element, dims, packedWeights(tensors, groups), sources);
}

/// Batch × sequence × heads × parts × size.
ValueId projectTogether(const Matcher& match, PatchBuilder& build, std::span<const Projection> parts,
                        std::int64_t heads) {
    const Shape shape = match.shapeOf(parts.front().output);
    std::vector<ValueId> sources;
    for (const Projection& part : parts)
        sources.push_back(part.output);
    const ValueId weights = pack(match, build, parts, &Projection::weight, heads);
    const ValueId product =
        build.add({"", "MatMul", {parts.front().input, weights}},
                  build.typeLike(weights, {shape[0], shape[1], build.shapeOf(weights)[1]}), sources);
    const std::int64_t size = shape[2].size / heads;
    return build.reshape(product, {0, 0, heads, std::ssize(parts), size},
                         {shape[0], shape[1], Dim{heads}, Dim{std::ssize(parts)}, Dim{size}});
}

} // namespace

Result<> packProjections(Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    const std::int64_t heads = intAttribute(*node.proto, "num_heads", 0);
    const ValueId padding = node.input(4);
    const ValueId bias = node.input(5);
    const bool isMasked = padding != none<ValueId> || bias != none<ValueId>;
    if (!node.hasInput(1) || !node.hasInput(2) || node.hasInput(3) || node.inputs.size() > 6 ||
        node.outputs.size() != 1 || heads <= 0)
        return noMatch();
    std::vector<Projection> parts;
    for (const ValueId input : node.inputs | std::views::take(3) | std::views::reverse) {
        const std::optional<Projection> part = findProjection(match, input);
        const auto fits = [&](const Projection& other) {
            return part->input == other.input && (part->bias == none<ValueId>) == (other.bias == none<ValueId>) &&
                   match.shapeOf(part->weight) == match.shapeOf(other.weight);
        };
        if (!part || !std::ranges::all_of(parts, fits))
            break;
        parts.insert(parts.begin(), *part);
    }
    if (parts.size() < 2 || match.sizeOf(parts.front().weight, 1) % heads != 0)
        return noMatch();

    const bool isBiased = parts.front().bias != none<ValueId>;
    Patch::NewNode packed{microsoftDomain, node.op, {}, {}, {}, match.idOf(*match.claim(&node))};
    if (parts.size() == 3 && (isBiased || isMasked)) {
        const ValueId weights = pack(match, build, parts, &Projection::weight, 1);
        const std::int64_t width = build.shapeOf(weights)[1].size;
        packed.op = "Attention";
        packed.inputs = {parts.front().input, weights,
                         isBiased ? pack(match, build, parts, &Projection::bias, 1)
                                  : build.constant(build.typeOf(weights).element, {width}, Numbers(width))};
        packed.inputs.insert(packed.inputs.end(), {padding, none<ValueId>, bias});
    } else if (!isBiased && !isMasked && match.target().takesPackedAttention && match.options().packsForCuda) {
        packed.inputs = {projectTogether(match, build, parts, heads)};
        if (parts.size() == 2)
            packed.inputs.insert(packed.inputs.begin(), node.input(0));
    } else {
        return noMatch();
    }
    build.replaceBy(node.output(0), packed);
    return {};
}

} // namespace halfscope::rules
