// Exporters ask each layer's own tensors for the batch and the length. Asked of one tensor, that work merges.

#include "core/rewrite/fusion/rules/rules.h"

#include <onnx/onnx_pb.h>

namespace halfscope::rules {

Result<> shareSize(Matcher& match, PatchBuilder& build) {
    const Draft& draft = match.draft();
    const Node& gather = match.root();
    const Node* sizes = match.producer(gather.input(0), {"Shape"});
    const std::optional<Integers> index = match.integers(gather.input(1));
    if (!sizes || sizes->proto->attribute_size() > 0 || !index || index->size() != 1 ||
        !build.typeOf(gather.input(1)).shape)
        return noMatch();
    const Shape shape = match.shapeOf(sizes->input(0));
    const std::int64_t axis = index->front() < 0 ? index->front() + std::ssize(shape) : index->front();
    if (axis < 0 || axis >= std::ssize(shape) || shape[axis].isFixed())
        return noMatch();
    const std::optional<Draft::Axis> first = draft.firstAxisOf(shape[axis], match.idOf(gather));
    if (!first || (first->value == sizes->input(0) && first->axis == axis))
        return noMatch();

    const std::int64_t rank = std::ssize(match.shapeOf(first->value));
    const ValueId all = build.add({"", "Shape", {first->value}}, build.typeLike(gather.input(0), fixedShape({rank})));
    const Integers dims(match.shapeOf(gather.input(1)).size(), 1);
    const ValueId place = build.constant(ElementType::Int64, dims, {static_cast<double>(first->axis)});
    build.replaceBy(gather.output(0), {"", "Gather", {all, place}});
    return {};
}

} // namespace halfscope::rules
