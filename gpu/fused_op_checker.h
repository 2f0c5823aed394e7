#pragma once

#include "core/base/job.h"
#include "core/model/array.h"
#include "gpu/custom_op.h"
#include "gpu/engine.h"
#include "gpu/runnable/runnable_model.h"

#include <mutex>
#include <set>

namespace halfscope {

/// WebGPU's MultiHeadAttention is known to be wrong on some adapters, at some sizes. So each fused operator is run
/// again by itself, on the adapter and on the CPU, whenever it meets new shapes. That is done in float32, which tells a
/// wrong kernel from an overflow. An operator that fails is left to the CPU from then on.
class FusedOpChecker {
public:
    /// What the witnesses of `model` do: keep the inputs of a case that is new.
    CustomOp::Compute witnessFor(const Runtime& runtime, const RunnableModel& model);

    /// Checks the cases that were kept. False if an operator has lost trust, which voids the run that they came from.
    Result<bool> checkKept(const Engine& engine, const JobContext& job);

    [[nodiscard]] std::vector<std::string> distrustedNodesOf(const RunnableModel& model) const;
    /// A sentence for each operator that failed, or could not be checked.
    [[nodiscard]] std::vector<std::string> findings() const;

private:
    struct Case {
        FusedNode node;
        std::vector<Array> inputs;
    };
    using CaseKey = std::pair<std::string, std::vector<std::vector<std::int64_t>>>;

    Result<> keep(const Runtime& runtime, const FusedNode& node, OrtKernelContext* context);

    std::mutex m_mutex;
    std::set<CaseKey> m_seen;
    std::vector<Case> m_kept;
    /// By operator, why.
    std::map<std::string, std::string> m_distrusted;
    std::map<std::string, std::string> m_unchecked;
};

} // namespace halfscope
