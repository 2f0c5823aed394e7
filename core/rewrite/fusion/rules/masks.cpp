// An attention's mask, bounded so that half precision holds it.

#include "core/model/model_file.h"
#include "core/ops/mask_floor.h"
#include "core/rewrite/fusion/rules/rules.h"

#include <onnx/onnx_pb.h>

namespace halfscope::rules {
namespace {

bool holdsHugeNegative(const Draft& draft, ValueId id, double floor) {
    constexpr std::uint64_t mostBytes = std::uint64_t{16} << 20;
    const Value& value = draft.values[id];
    const onnx::TensorProto* tensor = value.constant;
    if (value.producer != none<NodeId> && draft.nodes[value.producer].is("ConstantOfShape"))
        if (const onnx::AttributeProto* fill = findAttribute(*draft.nodes[value.producer].proto, "value"))
            tensor = &fill->t();
    Numbers numbers = draft.numbers[id].value_or(Numbers());
    const bool isInFile = static_cast<std::size_t>(id) < draft.source.values.size();
    if (numbers.empty() && tensor && isInFile && byteSizeOf(*tensor) <= mostBytes)
        numbers = draft.source.file->store().numbers(*tensor).value_or(Numbers());
    return std::ranges::any_of(numbers, [&](double number) { return number < floor; });
}

/// Whether a hugely negative constant flows into the bias, or something that the caller feeds.
bool mayBeMask(const Draft& draft, ValueId bias, double floor) {
    constexpr std::size_t mostValues = 128;
    std::set<ValueId> seen;
    for (std::deque<ValueId> open{bias}; !open.empty() && seen.size() < mostValues; open.pop_front()) {
        const Value& value = draft.values[open.front()];
        if (!isFloat(value.type.element) || !seen.insert(open.front()).second)
            continue;
        if ((value.isGraphInput && !value.constant) || holdsHugeNegative(draft, open.front(), floor))
            return true;
        if (value.producer != none<NodeId> && passesMaskOn(draft.nodes[value.producer]))
            std::ranges::copy(present(draft.nodes[value.producer].inputs), std::back_inserter(open));
    }
    return false;
}

bool isBounding(const Matcher& match, const Node* node) {
    return node && node->is("Max") && node->inputs.size() == 2 &&
           match.scalar(node->input(1)) == match.options().maskFloor;
}

/// PyTorch turns the NaN of a wholly masked row into zero. Behind a bounded mask there is none.
Result<> dropGuard(const Matcher& match, PatchBuilder& build) {
    const Node& guard = match.root();
    const Node* test = match.producer(guard.input(0), {"IsNaN"});
    if (!test || !match.draft().isNew(match.idOf(guard)) || !match.isSame(test->input(0), guard.input(2)) ||
        match.draft().values[guard.output(0)].isGraphOutput)
        return noMatch();
    const Node* cut = match.producer(guard.input(2), {"Slice"});
    const Node* attention = match.producer(cut ? cut->input(0) : guard.input(2));
    const std::optional<std::size_t> slot = attention ? biasSlotOf(*attention) : std::nullopt;
    if (!slot || !isBounding(match, match.producer(attention->input(*slot))))
        return noMatch();
    build.replace(guard.output(0), guard.input(2));
    return {};
}

} // namespace

Result<> boundMask(Matcher& match, PatchBuilder& build) {
    const Node& node = match.root();
    if (!match.options().maskFloor)
        return noMatch();
    if (node.is("Where"))
        return dropGuard(match, build);
    const std::optional<std::size_t> slot = biasSlotOf(node);
    if (!slot)
        return noMatch();
    const ValueId bias = node.input(*slot);
    const double floor = *match.options().maskFloor;
    if (!build.typeOf(bias).isTensorOf(ElementType::Float32) || isBounding(match, match.producer(bias)) ||
        !mayBeMask(match.draft(), bias, floor))
        return noMatch();

    // Layers share their mask.
    const Node* earlier = match.reader(bias, {"Max"});
    const bool isShared = isBounding(match, earlier) && match.draft().isNew(match.idOf(*earlier));
    Patch::NewNode bounded{.domain = node.domain, .op = node.op, .inputs = node.inputs, .like = match.idOf(node)};
    bounded.inputs[*slot] = isShared ? earlier->output(0)
                                     : build.add({"", "Max", {bias, build.constant(ElementType::Float32, {}, {floor})}},
                                                 build.typeOf(bias));
    for (const ValueId cache : node.outputs | std::views::drop(1)) {
        bounded.outputs.push_back(cache == none<ValueId> ? cache : build.value(build.typeOf(cache)));
        if (cache != none<ValueId>)
            build.replace(cache, bounded.outputs.back());
    }
    match.claim(&node);
    build.replace(node.output(0), build.add(bounded, build.typeOf(node.output(0)), build.sourcesOf(node.output(0))));
    return {};
}

} // namespace halfscope::rules
