// A relative position bias, as T5 and MPNet have it: the distance between two tokens is put into a bucket, by a long
// formula, and the bucket picks a bias for each head. Past some distance the bucket stays the same, so a short table
// holds it all. The runtime's own RelativePositionBias has a kernel on CUDA alone.

#include "core/model/model_file.h"
#include "core/rewrite/fusion/formula.h"
#include "core/rewrite/fusion/rules/rules.h"

#include <numeric>

namespace halfscope::rules {
namespace {

constexpr std::int64_t farthestTried = 1 << 16;
constexpr std::int64_t farthestInTable = 1 << 12;
constexpr std::uint64_t mostBiases = 1 << 16;

bool countsTokens(const Matcher& match, ValueId value) {
    const Node* node = match.producer(value, {"Range", "Unsqueeze", "Reshape", "Cast"});
    return node && (node->is("Range") || countsTokens(match, node->input(0)));
}

ValueId findDistances(const Matcher& match, ValueId buckets) {
    for (const ValueId value : possibleArgumentsOf(match, buckets)) {
        const Node* difference = match.producer(value, {"Sub"});
        if (difference && match.draft().values[value].type.element == ElementType::Int64 &&
            countsTokens(match, difference->input(0)) && countsTokens(match, difference->input(1)))
            return value;
    }
    return none<ValueId>;
}

/// The bucket of each distance from -reach to reach, where that is as far as they change.
Result<Integers> findBuckets(const Matcher& match, ValueId buckets, ValueId distances, std::int64_t bucketCount) {
    Numbers all((2 * farthestTried) + 1);
    std::iota(all.begin(), all.end(), -farthestTried);
    const std::optional<Tabulated> table = tabulate(match, buckets, distances, all);
    if (!table || !isSameShape(table->layout, match.shapeOf(buckets)))
        return noMatch();
    const Numbers& results = table->results;
    if (!std::ranges::all_of(results,
                             [&](double each) { return each >= 0 && each < static_cast<double>(bucketCount); }))
        return fail("some distances have no bucket in the table");
    std::int64_t reach = farthestTried;
    while (reach > 0 && results[farthestTried - reach + 1] == results.front() &&
           results[farthestTried + reach - 1] == results.back())
        --reach;
    if (reach > farthestInTable)
        return fail("the bucket still changes at a distance of {}", formatCount(reach));
    return Integers(results.begin() + farthestTried - reach, results.begin() + farthestTried + reach + 1);
}

} // namespace

Result<> tabulateDistances(Matcher& match, PatchBuilder& build) {
    const Node& lookup = match.root();
    const onnx::TensorProto* weight = match.weight(lookup.input(0));
    const Node* byHead = match.reader(lookup.output(0), {"Transpose"});
    if (!weight || !byHead || intsAttribute(*byHead->proto, "perm") != Integers{2, 0, 1} ||
        match.shapeOf(lookup.input(0)).size() != 2 || intAttribute(*lookup.proto, "axis", 0) != 0 ||
        elementTypeOf(*weight) != ElementType::Float32 || elementCountOf(*weight).value_or(0) > mostBiases)
        return noMatch();
    const ValueId distances = findDistances(match, lookup.input(1));
    if (distances == none<ValueId>)
        return noMatch();
    match.claim(&lookup, "the bias");
    const std::int64_t heads = match.sizeOf(lookup.input(0), 1);
    HS_ASSIGN(Integers buckets, findBuckets(match, lookup.input(1), distances, match.sizeOf(lookup.input(0), 0)));
    HS_ASSIGN(const Numbers biases, match.draft().source.file->store().numbers(*weight));

    // A negative index counts from the end, so the distances below zero go there.
    const std::int64_t reach = std::ssize(buckets) / 2;
    std::ranges::rotate(buckets, buckets.begin() + reach);
    Numbers table;
    for (std::int64_t head = 0; head < heads; ++head)
        for (const std::int64_t bucket : buckets)
            table.push_back(biases[(bucket * heads) + head]);

    ValueId output = byHead->output(0);
    Integers dims{heads, std::ssize(buckets)};
    if (const Node* lifted = match.reader(output, {"Unsqueeze"});
        lifted && match.hasOneReader(output) && match.axesOf(*lifted, 1) == Integers{0}) {
        output = lifted->output(0);
        dims.insert(dims.begin(), 1);
    }
    const auto bound = [&](std::int64_t at) {
        return build.constant(ElementType::Int64, {}, {static_cast<double>(at)});
    };
    build.requireOpset(12); // Before, Clip took no integers.
    const ValueId clipped = build.add({"", "Clip", {distances, bound(-reach), bound(reach)}}, build.typeOf(distances));
    build.replaceBy(output, {.op = "Gather",
                             .inputs = {build.constant(ElementType::Float32, dims, table), clipped},
                             .attributes = {{"axis", std::ssize(dims) - 1}}});
    return {};
}

} // namespace halfscope::rules
