#include "core/cost/work.h"

#include "core/base/text.h"
#include "core/inference/infer_types.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"

#include <onnx/onnx_pb.h>

namespace halfscope {

namespace {

using Shapes = IdVector<ValueId, std::optional<Extents>>;

std::optional<Extents> extentsOf(const ValueType& type) {
    if (!type.elementCount())
        return {};
    Extents extents;
    std::ranges::transform(*type.shape, std::back_inserter(extents), &Dim::size);
    return extents;
}

/// The sizes that the profile saw at float tensors hold for the integer inputs too. Inputs count first.
DimSizes observedDims(const Model& model, const RangeTable& ranges) {
    const DimSizes open = openDims(model);
    DimSizes dims;
    const auto observe = [&](ValueId id) {
        const std::optional<Shape>& declared = model.values[id].type.shape;
        const Extents* seen = ranges.tensors[id] ? ranges.tensors[id]->largestShape() : nullptr;
        for (std::size_t axis = 0; seen && declared && axis < std::min(seen->size(), declared->size()); ++axis)
            if (const Dim& dim = (*declared)[axis]; !dim.isFixed() && open.contains(dim.symbol))
                dims.try_emplace(dim.symbol, (*seen)[axis]);
    };
    std::ranges::for_each(model.requiredInputs(), observe);
    std::ranges::for_each(model.values.ids(), observe);
    return dims;
}

class Counter {
public:
    Counter(const Shapes& shapes, const Work& work) : m_shapes(shapes), m_work(work) {}

    [[nodiscard]] Work::OfNode count(const Node& node) const {
        constexpr double transcendental = 8;
        const double made = elementsOf(node.output(0));
        if (const double terms = termsOfProduct(node); terms > 0)
            return {2 * terms * (node.is("ConvTranspose") ? elementsOf(node.input(0)) : made), made};
        if (movesData(node) || readsOnlyShape(node) || node.is("Constant") || !node.bodies.empty())
            return {};
        return {0, std::max(made, elementsOf(node.input(0))) * (has(node, Trait::Costly) ? transcendental : 1)};
    }

private:
    [[nodiscard]] double elementsOf(ValueId value) const { return value == none<ValueId> ? 0 : m_work.elements[value]; }

    /// A negative axis counts from the end.
    [[nodiscard]] double dimOf(ValueId value, std::int64_t axis) const {
        if (value == none<ValueId> || !m_shapes[value])
            return 1;
        const Extents& shape = *m_shapes[value];
        axis += axis < 0 ? std::ssize(shape) : 0;
        return axis >= 0 && axis < std::ssize(shape) ? static_cast<double>(std::max<std::int64_t>(shape[axis], 1)) : 1;
    }

    /// How many products go into each element. Zero for a node that multiplies no matrices.
    [[nodiscard]] double termsOfProduct(const Node& node) const {
        const ValueId first = node.input(0);
        const ValueId second = node.input(1);
        if (has(node, Trait::Convolves))
            return elementsOf(second) / dimOf(second, 0);
        if (has(node, Trait::MultipliesMatrices))
            return dimOf(first, intAttribute(*node.proto, "transA", 0) != 0 ? -2 : -1);
        if (node.is("Einsum")) // Exact for two operands with no batch.
            return std::sqrt(elementsOf(first) * elementsOf(second) / std::max(elementsOf(node.output(0)), 1.0));
        if (has(node, Trait::Recurs))
            return (elementsOf(second) + elementsOf(node.input(2))) / dimOf(second, 0) / dimOf(node.input(2), -1);
        if (node.op == "Attention" && !node.domain.empty())
            return (3 * dimOf(first, -1)) + (2 * dimOf(first, 1));
        if (node.is("Attention") && node.hasInput(4)) // It has a cache.
            return 2 * (dimOf(second, -2) + dimOf(node.input(4), -2));
        if (has(node, Trait::Attends))
            return 2 * dimOf(second == none<ValueId> ? first : second, node.domain.empty() ? -2 : 1);
        return 0;
    }

    const Shapes& m_shapes;
    const Work& m_work;
};

} // namespace

Result<WorkPtr> countWork(const Model& model, const RangeTable& ranges, const DimSizes& dims) {
    const bool usesProfile = ranges.run && dims.empty();
    HS_ASSIGN(const DimSizes chosen, chooseDims(model, usesProfile ? observedDims(model, ranges) : dims));
    std::map<ValueId, Extents> inputs;
    for (const ValueId input : model.requiredInputs())
        if (model.values[input].type.shape)
            inputs[input] = inputShape(model.values[input], chosen);
    const IdVector<ValueId, ValueType> types = inferTypesFor(model, inputs);

    auto work = std::make_shared<Work>();
    Shapes& shapes = work->shapes;
    for (const ValueId id : model.values.ids()) {
        const Extents* seen = usesProfile && ranges.tensors[id] ? ranges.tensors[id]->largestShape() : nullptr;
        shapes.add(seen ? *seen : extentsOf(types[id]));
        work->elements.add(shapes[id] ? elementsIn(*shapes[id]) : 1);
        work->unsized += !shapes[id] && isFloat(types[id].element) ? 1 : 0;
    }
    for (const Node& node : model.nodes)
        work->nodes.add(Counter(shapes, *work).count(node));
    if (usesProfile)
        work->basis = "the profile's shapes";
    else
        work->basis = chosen.empty() ? "the model's shapes" : describeDims(chosen);
    return work;
}

} // namespace halfscope
