#include "core/rewrite/fusion/rules/decoder_heads.h"

namespace halfscope::rules {
namespace {

/// The heads from which `value` is made by repeating each in a row, or else itself.
ValueId beforeRepeating(const Matcher& match, ValueId value) {
    const Node* joined = match.producer(value, {"Reshape"});
    const Node* repeat = joined ? match.producer(joined->input(0), {"Expand", "Tile"}) : nullptr;
    const Node* lifted = repeat ? match.producer(repeat->input(0), {"Unsqueeze", "Reshape"}) : nullptr;
    const Shape own = lifted ? match.shapeOf(lifted->input(0)) : Shape();
    const std::int64_t times = repeat ? match.sizeOf(repeat->output(0), 2) : 0;
    if (own.size() != 4 || own[1].size <= 0 || times <= 0)
        return value;
    const bool isRepeated =
        isSameShape(match.shapeOf(lifted->output(0)), {own[0], own[1], Dim{1}, own[2], own[3]}) &&
        isSameShape(match.shapeOf(repeat->output(0)), {own[0], own[1], Dim{times}, own[2], own[3]}) &&
        isSameShape(match.shapeOf(value), {own[0], Dim{own[1].size * times}, own[2], own[3]});
    return isRepeated ? match.source(lifted->input(0)) : value;
}

DecoderHeads trace(const Matcher& match, ValueId value) {
    const ValueId all = beforeRepeating(match, match.source(value));
    const Node* joined = match.producer(all, {"Concat"});
    if (!joined || joined->inputs.size() != 2 || (intAttribute(*joined->proto, "axis", 0) + 4) % 4 != 2)
        return {.all = all, .fresh = all};
    // A Concat lets an empty cache pass whatever its other sizes are, so those must be declared.
    const Shape past = match.shapeOf(joined->input(0));
    const Shape fresh = match.shapeOf(joined->input(1));
    const bool isCache = match.draft().values[match.source(joined->input(0))].isGraphInput && past.size() == 4 &&
                         fresh.size() == 4 && isSameShape(past, {fresh[0], fresh[1], past[2], fresh[3]});
    if (!isCache)
        return {.all = all, .fresh = all};
    return {.all = all, .fresh = joined->input(1), .past = joined->input(0)};
}

} // namespace

std::optional<KeysAndValues> findDecoderHeads(const Matcher& match, ValueId keysTransposed, ValueId values) {
    const Node* swap = match.producer(keysTransposed, {"Transpose"});
    if (!swap || intsAttribute(*swap->proto, "perm") != Integers{0, 1, 3, 2} || match.shapeOf(values).size() != 4)
        return {};
    KeysAndValues found{.keys = trace(match, swap->input(0)), .values = trace(match, values)};
    if (!match.haveSameShape(found.keys.all, found.values.all))
        return {};
    if (found.keys.all == found.values.all || !match.haveSameShape(found.keys.past, found.values.past) ||
        !match.haveSameShape(found.keys.fresh, found.values.fresh))
        found = found.withoutCache();
    const auto isFed = [&](const DecoderHeads& heads) { return match.draft().values[heads.all].isGraphInput; };
    const bool isShared = match.sizeOf(found.values.all, 1) != match.sizeOf(values, 1);
    if (isShared || found.hasCache() || (isFed(found.keys) && isFed(found.values)))
        return found;
    return {};
}

} // namespace halfscope::rules
