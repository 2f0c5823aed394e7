#include "core/inputs/sample_source.h"

#include "core/base/draws.h"
#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/ops/op_traits.h"

#include <numeric>
#include <onnx/onnx_pb.h>
#include <re2/re2.h>

namespace halfscope {
namespace {

constexpr double mostElements = 1 << 29;
constexpr double diffusionSteps = 1000;

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
    const std::string lower = lowerCase(name);
    return std::ranges::any_of(words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

std::string dimName(const Value& input, const Shape& shape, std::size_t axis) {
    return shape[axis].symbol.empty() ? formatted("{}:{}", input.id, axis) : shape[axis].symbol;
}

/// The channels that a convolution of the input takes.
std::optional<std::int64_t> convolvedChannels(const Model& model, const Value& input) {
    for (const Use& use : input.uses)
        if (const Node& node = model.nodes[use.node];
            node.is("Conv") && use.slot == 0 && node.input(1) != none<ValueId>)
            if (const auto* weight = model.values[node.input(1)].constant; weight && weight->dims_size() > 1)
                return weight->dims(1) * intAttribute(*node.proto, "group", 1);
    return {};
}

std::int64_t usualSize(const Model& model, const Value& input, const Shape& shape, std::size_t axis) {
    const std::string_view name = shape[axis].symbol;
    if (mentions(name, {"batch", "steps"}))
        return 1;
    if (const auto channels = axis == 1 ? convolvedChannels(model, input) : std::nullopt)
        return *channels;
    if (mentions(name, {"channel"}))
        return 4; // A latent's.
    // A decoder's first step.
    if (mentions(name, {"past"}) && !mentions(name, {"+"}))
        return 0;
    if (mentions(name, {"height", "width"}) || (shape.size() == 4 && axis >= 2 && !mentions(name, {"seq"})))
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

/// Flow models such as Flux take a time from 0 to 1, and multiply it by the number of steps themselves.
bool isScaledToSteps(const Model& model, ValueId value, int stepsLeft = 3) {
    return std::ranges::any_of(model.values[value].uses, [&](const Use& use) {
        const Node& node = model.nodes[use.node];
        if (movesData(node) || node.is("Cast"))
            return stepsLeft > 0 && node.output(0) != none<ValueId> &&
                   isScaledToSteps(model, node.output(0), stepsLeft - 1);
        const ValueId other = node.is("Mul") ? node.input(1 - use.slot) : none<ValueId>;
        const auto* factor = other == none<ValueId> ? nullptr : model.values[other].constant;
        return factor && elementCountOf(*factor) == 1 &&
               model.file->store().numbers(*factor) == std::vector{diffusionSteps};
    });
}

Result<Array> drawInput(const Value& input, const DimSizes& dims, const Distribution& distribution, Draws& draws) {
    if (!input.type.isTensor() || !input.type.shape)
        return fail("the model does not declare it as a tensor of known rank; give real inputs");
    if (input.type.element == ElementType::String)
        return fail("it takes strings; give real inputs");
    std::vector<std::int64_t> shape = inputShape(input, dims);
    const double count = std::accumulate(shape.begin(), shape.end(), 1.0, [](double product, std::int64_t dim) {
        return product * static_cast<double>(dim);
    });
    if (count > mostElements)
        return fail("it would have {} elements; choose smaller dimensions", formatNumber(count));
    std::vector<double> numbers(static_cast<std::size_t>(count));
    for (std::int64_t index = 0; double& number : numbers)
        number = distribution.draw(draws, shape.empty() ? 0 : index++ % shape.back());
    if (!isFloat(input.type.element))
        std::ranges::transform(numbers, numbers.begin(), [](double number) { return std::floor(number); });
    return makeArray(input.type.element, std::move(shape), numbers);
}

/// The size of the one dimension whose plain name suits.
std::optional<std::int64_t> soleSize(const DimSizes& dims, const std::function<bool(std::string_view)>& suits) {
    std::vector<std::int64_t> sizes;
    for (const auto& [name, size] : dims)
        if (!mentions(name, {"+", "total", "encoder"}) && suits(name))
            sizes.push_back(size);
    return sizes.size() == 1 ? std::optional(sizes.front()) : std::nullopt;
}

std::optional<std::int64_t> pastLength(const DimSizes& dims) {
    return soleSize(dims, [](std::string_view name) { return mentions(name, {"past"}); });
}

/// The size that a name such as "past + sequence" or "2*batch" stands for, if it can be worked out.
std::optional<std::int64_t> computedSize(std::string_view name, const DimSizes& dims) {
    const auto isNew = [](std::string_view each) { return mentions(each, {"seq"}) && !mentions(each, {"past"}); };
    const std::optional<std::int64_t> past = pastLength(dims);
    const std::optional<std::int64_t> added = soleSize(dims, isNew);
    // optimum calls the mask's length "past_sequence_length + 1", however many tokens are new.
    if (past && added && (mentions(name, {"total"}) || (mentions(name, {"past"}) && name.ends_with("+ 1"))))
        return *past + *added;
    if (!mentions(name, {"+", "*"}))
        return {};
    double sum = 0;
    for (const std::string_view term : split(name, '+')) {
        double product = 1;
        for (const std::string_view spaced : split(term, '*')) {
            const std::string_view factor = trimmed(spaced);
            std::int64_t size = 0;
            if (const auto known = dims.find(factor); known != dims.end())
                size = known->second;
            else if (!RE2::FullMatch(factor, R"((\d+))", &size))
                return {};
            product *= static_cast<double>(size);
        }
        sum += product;
    }
    return static_cast<std::int64_t>(std::min(sum, 2 * mostElements));
}

void computeSizes(DimSizes& dims, const DimSizes& given) {
    for (auto& [name, size] : dims)
        if (!given.contains(name))
            size = computedSize(name, dims).value_or(size);
}

} // namespace

DimSizes openDims(const Model& model) {
    DimSizes dims;
    for (const ValueId id : model.requiredInputs()) {
        const Value& input = model.values[id];
        const Shape shape = input.type.shape.value_or(Shape());
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            if (!shape[axis].isFixed())
                dims.emplace(dimName(input, shape, axis), usualSize(model, input, shape, axis));
    }
    computeSizes(dims, {});
    return dims;
}

Result<DimSizes> chooseDims(const Model& model, const DimSizes& given) {
    DimSizes dims = openDims(model);
    const std::vector<std::string> names(std::views::keys(dims).begin(), std::views::keys(dims).end());
    for (const auto& [name, size] : given) {
        if (!dims.contains(name))
            return fail("the inputs have no dimension named '{}'; the open ones are: {}", printable(name),
                        names.empty() ? "none" : printable(join(names, ", ")));
        dims[name] = size;
    }
    computeSizes(dims, given);
    return dims;
}

std::vector<std::int64_t> inputShape(const Value& input, const DimSizes& dims) {
    std::vector<std::int64_t> shape;
    for (const Dim& dim : *input.type.shape)
        shape.push_back(dim.isFixed() ? dim.size : dims.at(dimName(input, *input.type.shape, shape.size())));
    return shape;
}

Distribution usualDistribution(const Model& model, ValueId input) {
    using enum Distribution::Kind;
    constexpr double usualGuidance = 3.5;
    constexpr double imageSide = 1024;
    const Value& value = model.values[input];
    if (mentions(value.name, {"mask"}))
        return {Constant, 1};
    if (mentions(value.name, {"use_cache"}))
        return {Constant, 0};
    if (mentions(value.name, {"position_id", "cache_position"}))
        return {Count, 0};
    if (const auto rows = isInteger(value.type.element) ? tableSize(model, input) : std::nullopt)
        return {Integers, 0, static_cast<double>(*rows)};
    if (mentions(value.name, {"timestep"}) || value.name == "t")
        return isScaledToSteps(model, input) && isFloat(value.type.element) ? Distribution{Uniform, 0, 1}
                                                                            : Distribution{Integers, 0, diffusionSteps};
    if (!isFloat(value.type.element))
        return {Integers, 0, value.type.element == ElementType::UInt8 ? 256.0 : 2.0};
    if (value.name == "guidance")
        return {Constant, usualGuidance};
    // SDXL's sizes and crops in pixels, and Flux's positions of patches.
    if (value.name.ends_with("_ids"))
        return {Integers, 0, value.name == "time_ids" ? imageSide : imageSide / 16};
    return {};
}

Result<SampleSource> randomSamples(const ModelPtr& model, const RandomInputs& settings) {
    HS_ASSIGN(const DimSizes dims, chooseDims(*model, settings.dims));
    std::map<std::string, Distribution, std::less<>> distributions;
    const std::vector<ValueId> drawn = neededInputs(*model);
    std::vector<std::string> notices;
    for (const ValueId input : model->requiredInputs()) {
        const std::string& id = model->values[input].id;
        if (std::ranges::count(drawn, input) > 0)
            distributions[id] = usualDistribution(*model, input);
        else if (settings.distributions.contains(id))
            return fail("cannot make up the optional input '{}'; give real inputs", id);
        else
            notices.push_back(formatted("random samples leave out the optional input '{}'", id));
    }
    for (Distribution& distribution : std::views::values(distributions))
        if (distribution.kind == Distribution::Kind::Count) // New tokens stand after those in the cache.
            distribution.first = static_cast<double>(pastLength(dims).value_or(0));
    const std::vector<std::string> names(std::views::keys(distributions).begin(),
                                         std::views::keys(distributions).end());
    for (const auto& [name, distribution] : settings.distributions) {
        if (!distributions.contains(name))
            return fail("the model has no input named '{}'; its inputs are: {}", printable(name), join(names, ", "));
        distributions[name] = distribution;
    }

    const auto get = [model, drawn, dims, distributions, seed = settings.seed](std::size_t index) -> Result<Sample> {
        Draws draws(seed, index);
        Sample sample;
        for (const ValueId id : drawn) {
            const Value& input = model->values[id];
            HS_ASSIGN(sample[std::string(input.name)],
                      within(formatted("cannot make up input '{}'", input.id),
                             drawInput(input, dims, distributions.at(input.id), draws)));
        }
        return sample;
    };
    const auto nameOf = [seed = settings.seed](std::size_t index) {
        return formatted("random sample {} of seed {}", index + 1, seed);
    };
    return SampleSource{settings.count, get, nameOf, true, describeDims(dims), notices};
}

std::string describeDims(const DimSizes& dims) {
    std::vector<std::string> sizes;
    for (const auto& [name, size] : dims)
        sizes.push_back(formatted("{}={}", printable(name), size));
    return join(sizes, ", ");
}

} // namespace halfscope
