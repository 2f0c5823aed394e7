#pragma once

#include "core/accuracy/counterparts.h"
#include "core/accuracy/output_comparison.h"
#include "core/accuracy/trace.h"

namespace halfscope {

/// Compares the traces of two models, sample by sample. A trace has a probe for each of activationsOf().
class Judge {
public:
    /// Fails if the outputs cannot be paired.
    static Result<Judge> create(const Model& original, const Model& converted, const MeasureRules& rules = {});

    void add(const Trace& ofOriginal, const Trace& ofConverted);

    /// The outputs of a run with the runtime's default optimizations, which count where they are worse.
    void addOptimized(const Trace& ofOriginal, const std::vector<Array>& outputs);
    void failOptimized(const std::string& reason);

    /// Only the figures are filled in.
    [[nodiscard]] Verdict verdict() const;

private:
    Judge(const Model& original, const Model& converted);
    void compareOutputs(std::vector<OutputComparison>& comparisons, const std::vector<Array>& wanted,
                        const std::vector<Array>& found) const;
    void findFirstNonFinite(const Trace& ofOriginal, const Trace& ofConverted);
    void findFirstZeroed(const Trace& ofOriginal, const Trace& ofConverted);
    void mergeOptimized(Verdict& verdict) const;
    [[nodiscard]] IdVector<NodeId, Verdict::NodeError> nodeErrors() const;

    const Model* m_original;
    const Model* m_converted;
    Counterparts m_tensors;
    std::vector<ValueId> m_originalProbes;
    std::vector<ValueId> m_convertedProbes;
    /// For each probe of the converted model, that of the original.
    std::vector<std::optional<std::size_t>> m_counterparts;
    /// For each of those too, what brings it to the scale of the original's.
    std::vector<float> m_rescalers;
    std::vector<std::size_t> m_outputSlots; ///< The other way round, for outputs.
    std::vector<OutputComparison> m_outputs;
    std::vector<OutputComparison> m_optimizedOutputs;
    bool m_ranOptimized = false;
    IdVector<ValueId, float> m_errors; ///< Negative while unknown.
    std::size_t m_firstNonFinite = SIZE_MAX;
    std::size_t m_sampleOfNonFinite = 0;
    std::size_t m_samples = 0;
    NodeId m_firstZeroed = none<NodeId>; ///< Of the converted model.
};

} // namespace halfscope
