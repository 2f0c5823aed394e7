// A layer or RMS norm of x + bias + skip, or of a sum of embeddings.

#include "core/model/model_file.h"
#include "core/rewrite/fusion/rules/rules.h"
#include <numeric>
#include <onnx/onnx_pb.h>

namespace halfscope::rules {
namespace {

/// Whether the root normalizes the last axis, with constants, and gives nothing but the result.
bool isPlainNorm(const Matcher& match) {
    const Node& norm = match.root();
    const auto isVector = [&](ValueId value) {
        return match.shapeOf(value).size() == 1 && match.isVectorAlong(value, norm.input(0), -1);
    };
    return norm.outputs.size() == 1 && match.isLastAxis(norm.input(0), intAttribute(*norm.proto, "axis", -1)) &&
           isVector(norm.input(1)) && (norm.input(2) == none<ValueId> || isVector(norm.input(2))) &&
           match.draft().values[norm.input(1)].type.element == match.draft().values[norm.input(0)].type.element;
}

/// Adds the Gather nodes that are summed to `value`. False if anything else is.
bool findLookups(const Matcher& match, ValueId value, std::vector<const Node*>& lookups,
                 std::vector<const Node*>& sums) {
    const Node* node = match.producer(value, {"Add", "Gather"});
    if (!node || sums.size() > 2)
        return false;
    (node->is("Add") ? sums : lookups).push_back(node);
    if (node->is("Add"))
        return findLookups(match, node->input(0), lookups, sums) && findLookups(match, node->input(1), lookups, sums);
    constexpr std::int64_t mostRows = 1 << 20;
    const std::int64_t rows = match.sizeOf(node->input(0), 0);
    return match.weight(node->input(0)) && rows > 0 && rows <= mostRows && match.shapeOf(node->input(0)).size() == 2 &&
           intAttribute(*node->proto, "axis", 0) == 0 &&
           match.sizeOf(node->input(0), 1) == match.sizeOf(match.root().input(0), -1);
}

/// The kernel takes int32, and no id that counts from the end. A lookup in 0, 1, 2... mends both.
ValueId idsOf(const Matcher& match, PatchBuilder& build, const Node& lookup) {
    Numbers rows(match.sizeOf(lookup.input(0), 0));
    std::iota(rows.begin(), rows.end(), 0);
    return build.add({"", "Gather", {build.constant(ElementType::Int32, {std::ssize(rows)}, rows), lookup.input(1)}},
                     {ValueType::Kind::Tensor, ElementType::Int32, build.shapeOf(lookup.input(1))});
}

/// The most tokens that the model takes, if their positions are 0, 1, 2... Otherwise zero.
std::int64_t countedPositions(const Matcher& match, const Node& positions, const Dim& tokens) {
    const Node* cut = match.producer(positions.input(1), {"Slice"});
    const onnx::TensorProto* all = cut ? match.weight(cut->input(0)) : nullptr;
    if (!all || match.sizeOf(cut->input(0), 0) != 1 || match.integers(cut->input(1)) != Integers{0} ||
        match.integers(cut->input(3)) != Integers{1} ||
        (cut->hasInput(4) && match.integers(cut->input(4)) != Integers{1}))
        return 0;
    // The end is the length of a tensor with a place for each token.
    const Node* lifted = match.producer(cut->input(2), {"Unsqueeze"});
    const Node* pick = match.producer(lifted ? lifted->input(0) : cut->input(2), {"Gather"});
    const Node* sizes = pick ? match.producer(pick->input(0), {"Shape"}) : nullptr;
    const Shape measured = sizes && sizes->proto->attribute_size() == 0 ? match.shapeOf(sizes->input(0)) : Shape();
    if (measured.size() < 2 || match.scalar(pick->input(1)) != 1 || !isSameSize(measured[1], tokens))
        return 0;
    const Numbers numbers = match.draft().source.file->store().numbers(*all).value_or(Numbers());
    Numbers counted(numbers.size());
    std::iota(counted.begin(), counted.end(), 0);
    if (numbers.size() < 2 || numbers != counted)
        return 0;
    return std::min(std::ssize(numbers), match.sizeOf(positions.input(0), 0));
}

/// As `idsOf`, but it fails for more tokens than `mostTokens`.
ValueId idsOfAtMost(const Matcher& match, PatchBuilder& build, const Node& lookup, std::int64_t mostTokens) {
    const std::int64_t rows = match.sizeOf(lookup.input(0), 0);
    Numbers table;
    for (std::int64_t row = 0; row < rows; ++row)
        table.insert(table.end(), mostTokens, static_cast<double>(row));
    const ValueId all = build.constant(ElementType::Int32, {rows, mostTokens}, table);
    return build.add({"", "GatherElements", {all, lookup.input(1)}},
                     build.typeLike(all, build.shapeOf(lookup.input(1))));
}

ValueId positionsOf(const Matcher& match, PatchBuilder& build, const Node& positions, const Node& words) {
    const Dim tokens = build.shapeOf(words.input(1))[1];
    if (const std::int64_t count = countedPositions(match, positions, tokens); count > 0) {
        Numbers counted(count);
        std::iota(counted.begin(), counted.end(), 0);
        const ValueId all = build.constant(ElementType::Int32, {1, count}, counted);
        return build.add(
            {"", "Slice", {all, build.integers({0}), build.sizeOf(words.input(1), 1), build.integers({1})}},
            build.typeLike(all, {Dim{1}, tokens}));
    }
    const ValueId ids = idsOf(match, build, positions);
    const Shape shape{build.shapeOf(ids)[0], tokens};
    if (isSameShape(shape, build.shapeOf(ids)))
        return ids;
    return build.add({"", "Expand", {ids, build.sizeOf(words.input(1), 1)}}, build.typeLike(ids, shape));
}

struct Places {
    ValueId segments = none<ValueId>;
    ValueId positions = none<ValueId>;
};

/// Given no positions, the kernel counts them itself, but on CUDA it then reads past its table if there are too many
/// tokens. So they are left out only where the segments' lookup can refuse those.
Places placesOf(const Matcher& match, PatchBuilder& build, const Node& words, const Node* segments,
                const Node& positions) {
    if (!segments)
        return {.positions = positionsOf(match, build, positions, words)};
    constexpr std::int64_t largestTable = 1 << 16;
    const std::int64_t mostTokens = countedPositions(match, positions, match.shapeOf(words.input(1))[1]);
    if (mostTokens > 0 && mostTokens * match.sizeOf(segments->input(0), 0) <= largestTable)
        return {.segments = idsOfAtMost(match, build, *segments, mostTokens)};
    return {.segments = idsOf(match, build, *segments), .positions = positionsOf(match, build, positions, words)};
}

} // namespace

Result<> fuseSkipLayerNorm(Matcher& match, PatchBuilder& build) {
    const Node& norm = match.root();
    const Node* sum = match.producer(norm.input(0), {"Add"});
    if (!sum || !isPlainNorm(match) || match.weight(sum->input(0)) || match.weight(sum->input(1)) ||
        match.shapeOf(norm.input(0)).size() != 3)
        return noMatch();
    match.claim(sum);
    if (!isSameShape(match.shapeOf(sum->input(0)), match.shapeOf(sum->input(1))))
        return fail("the two summands are not known to have one shape");

    std::vector<ValueId> inputs{sum->input(0), sum->input(1), norm.input(1)};
    const bool isCentred = norm.is("LayerNormalization");
    if (isCentred)
        inputs.push_back(norm.input(2));
    for (const std::size_t side : {0, 1}) {
        if (const auto biased = match.biased(match.producer(sum->input(side)));
            biased && match.hasOneReader(sum->input(side))) {
            inputs[0] = biased->first;
            inputs[1] = sum->input(1 - side);
            inputs.push_back(build.reshapedWeight(match.source(biased->second), {match.sizeOf(norm.input(0), -1)}));
            break;
        }
    }

    std::vector<ValueId> more;
    if (!match.hasOneReader(norm.input(0))) {
        more = {none<ValueId>, none<ValueId>, build.value(build.typeOf(sum->output(0)))};
        build.replace(sum->output(0), more.back());
    }
    build.replaceBy(norm.output(0), {microsoftDomain,
                                     isCentred ? "SkipLayerNormalization" : "SkipSimplifiedLayerNormalization",
                                     inputs,
                                     more,
                                     {{"epsilon", floatAttribute(*norm.proto, "epsilon", 1e-5F)}}});
    return {};
}

Result<> fuseEmbedLayerNorm(Matcher& match, PatchBuilder& build) {
    const Node& norm = match.root();
    const Shape shape = match.shapeOf(norm.input(0));
    std::vector<const Node*> lookups;
    std::vector<const Node*> sums;
    if (shape.size() != 3 || !isPlainNorm(match) || !findLookups(match, norm.input(0), lookups, sums) ||
        lookups.size() < 2 || lookups.size() > 3)
        return noMatch();
    for (const Node* sum : sums)
        match.claim(sum, "the sum of the embeddings");

    // The kernel treats them alike, except that only the positions may be the same for the whole batch.
    const Shape whole{shape[0], shape[1]};
    std::ranges::stable_partition(
        lookups, [&](const Node* lookup) { return isSameShape(match.shapeOf(lookup->input(1)), whole); });
    const Node& words = *lookups.front();
    const Node& positions = *lookups.back();
    const Node* segments = lookups.size() == 3 ? lookups[1] : nullptr;
    const Shape ofPositions = match.shapeOf(positions.input(1));
    if (!isSameShape(match.shapeOf(lookups[lookups.size() - 2]->input(1)), whole) || ofPositions.size() != 2 ||
        (ofPositions[0].size != 1 && !isSameSize(ofPositions[0], shape[0])) || ofPositions[1].size == 1)
        return fail("the ids are not known to have one for each token");

    const ValueId bias = norm.input(2) == none<ValueId> ? build.constant(build.typeOf(norm.input(0)).element,
                                                                         {shape[2].size}, Numbers(shape[2].size))
                                                        : norm.input(2);
    const Places places = placesOf(match, build, words, segments, positions);
    const std::vector<ValueId> inputs{idsOf(match, build, words),
                                      places.segments,
                                      words.input(0),
                                      positions.input(0),
                                      segments ? segments->input(0) : none<ValueId>,
                                      norm.input(1),
                                      bias,
                                      none<ValueId>,
                                      places.positions};
    // The second output tells where the padding starts, which nothing asks.
    std::vector<ValueId> more{build.value({ValueType::Kind::Tensor, ElementType::Int32})};
    if (!match.hasOneReader(norm.input(0)))
        build.replace(sums.front()->output(0), more.emplace_back(build.value(build.typeOf(norm.input(0)))));
    build.replaceBy(norm.output(0), {microsoftDomain,
                                     "EmbedLayerNormalization",
                                     inputs,
                                     std::move(more),
                                     {{"epsilon", floatAttribute(*norm.proto, "epsilon", 1e-5F)}}});
    return {};
}

} // namespace halfscope::rules
