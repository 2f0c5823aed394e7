#include "core/ranges/range_table.h"

#include "core/base/text.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/model/weight_stream.h"
#include "core/ops/op_traits.h"
#include "core/ranges/kernels.h"
#include "core/ranges/weight_identity.h"

#include <onnx/onnx_pb.h>

#include <mutex>

namespace halfscope {
namespace {

constexpr std::uint64_t largestSmallConstant = 1024;

bool isFloatConstant(const Value& value) {
    return value.constant && isMeasurable(elementTypeOf(*value.constant));
}

} // namespace

std::vector<ValueId> activationsOf(const Model& model) {
    std::vector<ValueId> values;
    std::ranges::copy_if(model.values.ids(), std::back_inserter(values), [&](ValueId id) {
        const Value& value = model.values[id];
        return !value.constant && value.type.isTensor() && isMeasurable(value.type.element);
    });
    return values;
}

std::string describeSource(const RangeTable& ranges) {
    return ranges.run ? formatted("Ranges from {}\n", describeRun(*ranges.run)) : "";
}

const onnx::TensorProto* sourceOfElements(const Model& model, ValueId id) {
    const Value& value = model.values[id];
    if (value.constant || value.producer == none<NodeId>)
        return value.constant;
    const Node& producer = model.nodes[value.producer];
    if (has(producer, Trait::Casts) && producer.input(0) != none<ValueId>)
        return model.values[producer.input(0)].constant;
    const onnx::AttributeProto* fill =
        producer.is("ConstantOfShape") ? findAttribute(*producer.proto, "value") : nullptr;
    return fill ? &fill->t() : nullptr;
}

RangeTable constantRanges(const Model& model) {
    RangeTable table{.tensors = IdVector<ValueId, std::optional<TensorProfile>>(model.values.size())};
    for (const ValueId id : model.values.ids()) {
        const onnx::TensorProto* tensor =
            isMeasurable(model.values[id].type.element) ? sourceOfElements(model, id) : nullptr;
        if (!tensor || byteSizeOf(*tensor) > largestSmallConstant)
            continue;
        if (const auto numbers = model.file->store().numbers(*tensor)) {
            ExponentCounts exponents{};
            const Range range = measure(std::vector<float>(numbers->begin(), numbers->end()), &exponents);
            table.tensors[id] = TensorProfile{range, Histogram::of(exponents)};
        }
    }
    return table;
}

Result<RangeTable> profiledRanges(const Model& model, const Profile& profile, const JobContext& job) {
    RangeTable table = constantRanges(model);
    const bool hasSameStructure = profile.fingerprint == model.fingerprint;
    // Of weights that are missing, the profile is all that is known.
    bool hasSameWeights = hasSameStructure;
    if (hasSameStructure && model.file->store().problems().empty()) {
        HS_ASSIGN(hasSameWeights, hasProfiledWeights(model, profile, job));
    }
    table.notices = profile.notices;
    std::size_t matched = 0;
    for (const auto& [id, tensor] : profile.tensors) {
        const auto found = model.valueById.find(id);
        if (found == model.valueById.end())
            continue;
        ++matched;
        if (hasSameWeights || !model.values[found->second].constant)
            table.tensors[found->second] = tensor;
    }

    const std::string origin = printable(profile.modelName);
    if (!hasSameStructure && matched == 0)
        return fail(
            "the profile was made for another model ({}), and none of its tensors is in this one; profile this model",
            origin);
    if (!hasSameStructure)
        table.notices.push_back(formatted(
            "the profile was made for a different model ({}): {} of its {} match by id. Profile this model to be sure",
            origin, formatCount(matched), countOf(profile.tensors.size(), "tensor")));
    else if (!hasSameWeights)
        table.notices.push_back(formatted(
            "the profile was made for a model with the same graph but different weights ({}): all its tensors "
            "match by id, but their ranges may differ. Profile this model to be sure",
            origin));
    table.run.emplace(profile).tensors.clear();
    return table;
}

Result<> scanWeights(const Model& model, RangeTable& table, const JobContext& job) {
    std::vector<ValueId> values;
    std::vector<const onnx::TensorProto*> tensors;
    for (const ValueId value : model.values.ids()) {
        if (isFloatConstant(model.values[value]) && !table.tensors[value]) {
            values.push_back(value);
            tensors.push_back(model.values[value].constant);
        }
    }
    std::vector<TensorProfile> measured(tensors.size());
    std::mutex mutex;
    HS_TRY(streamWeights(model.file->store(), tensors, "Scanning weights", job,
                         [&](std::size_t index, std::uint64_t, std::span<const std::byte> bytes) {
                             ExponentCounts exponents{};
                             const Range piece = measure(elementTypeOf(*tensors[index]), bytes, &exponents);
                             const std::scoped_lock lock(mutex);
                             measured[index].merge({piece, Histogram::of(exponents)});
                             return Result<>();
                         }));
    for (std::size_t index = 0; index < values.size(); ++index)
        table.tensors[values[index]] = std::move(measured[index]);
    return {};
}

} // namespace halfscope
