#include "core/compare/weight_comparer.h"

#include "core/base/brief_text.h"
#include "core/base/text.h"
#include "core/compare/tensor_difference.h"
#include "core/explore/attributes.h"
#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/model/scale_record.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// Fewer numbers are shown, and may well be twice the others by chance.
constexpr std::uint64_t fewestInWeight = 9;
constexpr std::uint64_t mostBytesOfPlan = 4096;
constexpr std::uint64_t bytesBetweenReports = std::uint64_t{16} << 20;

std::string describeDimsOf(const onnx::TensorProto& tensor) {
    Shape shape;
    for (const std::int64_t size : tensor.dims())
        shape.push_back({.size = size});
    return describeShape(shape);
}

} // namespace

ComparedModel::ComparedModel(ModelPtr compared) : model(std::move(compared)) {
    const ScaleRecord record = recordedScales(*model);
    for (const Value& value : model->values) {
        types.add(value.type.element);
        const auto found = record.find(value.id);
        exponents.add(found == record.end() ? 0 : found->second);
    }
}

std::string fromTo(std::string_view before, std::string_view after) {
    return formatted("{} → {}", before, after);
}

std::string describeFactor(int exponent) {
    return formatted("{} {}", exponent < 0 ? "÷" : "×", formatBrief(std::ldexp(1.0, std::abs(exponent))));
}

WeightComparer::WeightComparer(const ComparedModel& first, const ComparedModel& second, bool isPlanned,
                               const JobContext& job)
    : m_first(first), m_second(second), m_isPlanned(isPlanned),
      m_isRescaled(recordedScales(*first.model) != recordedScales(*second.model)), m_job(job) {}

const WeightDifference& WeightComparer::compare(ValueId first, ValueId second) {
    const auto [entry, isNew] = m_compared.try_emplace({first, second});
    if (isNew) {
        const onnx::TensorProto& tensor = *m_second.model->values[second].constant;
        entry->second = compareAs(*m_first.model->values[first].constant, tensor,
                                  m_isPlanned ? m_second.types[second] : elementTypeOf(tensor),
                                  m_first.exponents[first] - m_second.exponents[second]);
        entry->second.first = first;
        entry->second.second = second;
    }
    return entry->second;
}

WeightDifference WeightComparer::compare(const onnx::TensorProto& first, const onnx::TensorProto& second) {
    return compareAs(first, second, elementTypeOf(second), 0);
}

WeightDifference WeightComparer::compareAs(const onnx::TensorProto& first, const onnx::TensorProto& second,
                                           ElementType secondType, int knownExponent) {
    using Kind = TensorDifference::Kind;
    const TensorStore& store = m_first.model->file->store();
    const TensorStore& otherStore = m_second.model->file->store();
    TensorDifference data;
    if (!m_isPlanned || !std::ranges::equal(first.dims(), second.dims()) ||
        (byteSizeOf(first) <= mostBytesOfPlan && store.locate(first)))
        data = compareTensors(store, first, otherStore, second, m_job).value_or(TensorDifference{.kind = Kind::Unread});
    else if (knownExponent != 0)
        data = {.kind = Kind::Scaled, .exponent = knownExponent};
    else if (const auto address = otherStore.locate(second); address && !sharesData(store, first, otherStore, second))
        data.kind = Kind::Values;

    m_bytesRead += byteSizeOf(first);
    if (m_bytesRead - m_bytesReported > bytesBetweenReports) {
        m_bytesReported = m_bytesRead;
        m_job.report("Comparing weights", std::min(m_bytesRead, store.totalBytes()), store.totalBytes());
    }

    WeightDifference found;
    if (elementTypeOf(first) != secondType)
        found.details.push_back({Change::Retyped, "type", fromTo(nameOf(elementTypeOf(first)), nameOf(secondType))});
    const bool isShort = elementCountOf(first) < fewestInWeight;
    if (data.kind == Kind::Scaled && (m_isRescaled || !isShort)) {
        found.details.push_back({Change::Rescaled, "values", describeFactor(data.exponent)});
    } else if (data.kind == Kind::Reshaped) {
        found.details.push_back({Change::Changed, "shape", fromTo(describeDimsOf(first), describeDimsOf(second))});
    } else if (data.kind == Kind::Unread) {
        found.isComplete = false;
        if (m_unread++ == 0)
            m_firstProblem = data.problem;
    } else if (data.kind != Kind::Equal) {
        std::string text = data.largest ? "differ by up to " + formatBrief(*data.largest) : "differ";
        if (isShort && data.largest > 0)
            text = fromTo(describeElements(*m_first.model, first), describeElements(*m_second.model, second));
        found.details.push_back({Change::Changed, "values", text});
    }
    return found;
}

std::vector<std::string> WeightComparer::notCompared() const {
    if (m_unread == 0)
        return {};
    return {formatted("the values of {}: {}", countOf(m_unread, "weight"), m_firstProblem)};
}

} // namespace halfscope
