#pragma once

#include "core/base/result.h"
#include "core/model/model.h"

namespace halfscope {

/// onnx-mlir's conditions on the ranks, types and dimensions of a node's inputs or outputs.
class TensorConditions {
public:
    /// Empty text sets no condition.
    static Result<TensorConditions> parse(const std::string& json);

    [[nodiscard]] bool holdFor(const Model& model, const std::vector<ValueId>& values) const;

private:
    using Test = std::function<bool(const ValueType&)>;

    /// A negative index counts from the end.
    std::vector<std::pair<std::int64_t, Test>> m_tests;
};

} // namespace halfscope
