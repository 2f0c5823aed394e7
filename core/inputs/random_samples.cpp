#include "core/inputs/sample_source.h"

#include "core/base/draws.h"
#include "core/base/text.h"
#include "core/model/op_traits.h"
#include "core/model/protos.h"

namespace halfscope {
namespace {

constexpr double mostElements = 1 << 29;
constexpr double diffusionSteps = 1000;

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
    const std::string lower = lowerCase(name);
    return std::ranges::any_of(words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

std::string dimName(const Value& input, const Shape& shape, std::size_t axis) {
    return shape[axis].symbol.empty() ? std::format("{}:{}", input.id, axis) : shape[axis].symbol;
}

std::int64_t usualSize(std::string_view name, std::size_t axis, std::size_t rank) {
    if (mentions(name, {"batch", "steps"}))
        return 1;
    if (mentions(name, {"channel"}))
        return 4; // A latent's.
    if (mentions(name, {"height", "width"}) || (rank == 4 && axis >= 2))
        return 64;
    if (mentions(name, {"seq", "token", "length"}))
        return 77; // CLIP's prompt.
    return axis == 0 ? 1 : 16;
}

/// The rows of the smallest constant table that `value` indexes, if it indexes any.
std::optional<std::int64_t> tableSize(const Model& model, ValueId value, int stepsLeft = 4) {
    std::optional<std::int64_t> smallest;
    for (const Use& use : model.values[value].uses) {
        const Node& node = model.nodes[use.node];
        std::optional<std::int64_t> rows;
        if (node.is("Gather") && use.slot == 1 && node.input(0) != none<ValueId> &&
            intAttribute(*node.proto, "axis", 0) == 0) {
            if (const auto& shape = model.values[node.input(0)].type.shape;
                shape && !shape->empty() && shape->front().isFixed())
                rows = shape->front().size;
        } else if (use.slot == 0 && stepsLeft > 0 && (movesData(node) || node.is("Cast")) &&
                   node.output(0) != none<ValueId>) {
            rows = tableSize(model, node.output(0), stepsLeft - 1);
        }
        if (rows)
            smallest = std::min(*rows, smallest.value_or(*rows));
    }
    return smallest;
}

std::function<double()> distributionOf(const Model& model, ValueId id, Draws& draws) {
    const Value& input = model.values[id];
    if (mentions(input.name, {"mask"}))
        return [] { return 1.0; };
    const auto rows = isInteger(input.type.element) ? tableSize(model, id) : std::nullopt;
    if (rows)
        return [&draws, limit = static_cast<double>(*rows)] { return draws.below(limit); };
    if (mentions(input.name, {"timestep"}))
        return [&draws] { return draws.below(diffusionSteps); };
    if (isFloat(input.type.element))
        return [&draws] { return draws.normal(); };
    return [&draws, limit = input.type.element == ElementType::UInt8 ? 256.0 : 2.0] { return draws.below(limit); };
}

Result<Array> drawInput(const Model& model, ValueId id, const DimSizes& dims, Draws& draws) {
    const Value& input = model.values[id];
    if (!input.type.isTensor() || !input.type.shape)
        return fail("the model does not declare it as a tensor of known rank; give real inputs");
    std::vector<std::int64_t> shape;
    double count = 1;
    for (const Dim& dim : *input.type.shape) {
        shape.push_back(dim.isFixed() ? dim.size : dims.at(dimName(input, *input.type.shape, shape.size())));
        count *= static_cast<double>(shape.back());
    }
    if (count > mostElements)
        return fail("it would have {} elements; choose smaller dimensions", formatNumber(count));
    std::vector<double> numbers(static_cast<std::size_t>(count));
    std::ranges::generate(numbers, distributionOf(model, id, draws));
    return makeArray(input.type.element, std::move(shape), numbers);
}

} // namespace

DimSizes openDims(const Model& model) {
    DimSizes dims;
    for (const ValueId id : model.requiredInputs()) {
        const Shape shape = model.values[id].type.shape.value_or(Shape());
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            if (!shape[axis].isFixed())
                dims.emplace(dimName(model.values[id], shape, axis), usualSize(shape[axis].symbol, axis, shape.size()));
    }
    return dims;
}

Result<SampleSource> randomSamples(const ModelPtr& model, const RandomInputs& settings) {
    DimSizes dims = openDims(*model);
    const std::vector<std::string> names(std::views::keys(dims).begin(), std::views::keys(dims).end());
    for (const auto& [name, size] : settings.dims) {
        if (!dims.contains(name))
            return fail("the inputs have no dimension named '{}'; the open ones are: {}", printable(name),
                        names.empty() ? "none" : printable(join(names, ", ")));
        dims[name] = size;
    }
    std::vector<std::string> sizes;
    for (const auto& [name, size] : dims)
        sizes.push_back(std::format("{}={}", printable(name), size));

    const auto get = [model, dims, seed = settings.seed](std::size_t index) -> Result<Sample> {
        Draws draws(seed, index);
        Sample sample;
        for (const ValueId id : model->requiredInputs()) {
            const Value& input = model->values[id];
            HS_ASSIGN(sample[std::string(input.name)],
                      within(std::format("cannot make up input '{}'", input.id), drawInput(*model, id, dims, draws)));
        }
        return sample;
    };
    const std::string description = sizes.empty() ? "random inputs" : "random inputs with " + join(sizes, ", ");
    return SampleSource{settings.count, true, get, [description](std::size_t) { return std::string(description); }};
}

} // namespace halfscope
