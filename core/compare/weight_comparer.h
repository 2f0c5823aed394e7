#pragma once

#include "core/compare/difference.h"

namespace halfscope {

/// A model, with what its export would make of each value. For a model that is written, that is what it declares.
struct ComparedModel {
    ModelPtr model;
    IdVector<ValueId, ElementType> types;
    /// Each holds its true values times 2 to the power of minus this.
    IdVector<ValueId, int> exponents;

    explicit ComparedModel(ModelPtr compared);
};

/// "float32 → float16".
std::string fromTo(std::string_view before, std::string_view after);
/// "÷ 64" for -6, and "× 64" for 6.
std::string describeFactor(int exponent);

/// Compares the constants of two models, each pair once, and notes what it could not read.
class WeightComparer {
public:
    /// With `isPlanned`, the second model's large weights are not read: they are the first's, or derived from those.
    WeightComparer(const ComparedModel& first, const ComparedModel& second, bool isPlanned, const JobContext& job);

    /// Both values must be constant.
    const WeightDifference& compare(ValueId first, ValueId second);
    /// For tensors that are no values, such as attributes. Only the details and the completeness are filled in.
    WeightDifference compare(const onnx::TensorProto& first, const onnx::TensorProto& second);

    [[nodiscard]] std::vector<std::string> notCompared() const;

private:
    WeightDifference compareAs(const onnx::TensorProto& first, const onnx::TensorProto& second, ElementType secondType,
                               int knownExponent);

    const ComparedModel& m_first;
    const ComparedModel& m_second;
    bool m_isPlanned;
    bool m_isRescaled;
    const JobContext& m_job;
    std::map<ValuePair, WeightDifference> m_compared;
    std::uint64_t m_bytesRead = 0;
    std::uint64_t m_bytesReported = 0;
    std::size_t m_unread = 0;
    std::string m_firstProblem;
};

} // namespace halfscope
