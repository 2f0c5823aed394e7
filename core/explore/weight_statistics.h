#pragma once

#include "core/base/job.h"
#include "core/model/model.h"

#include <map>

namespace halfscope {

struct WeightStatistics {
    std::uint64_t finite = 0;
    std::uint64_t nonFinite = 0;
    std::uint64_t zeros = 0;
    double min = 0;
    double max = 0;
    double mean = 0;
    double deviation = 0;
    std::vector<double> first; ///< Its first few elements.
    /// For each `e`, how many magnitudes lie from 2^e up to 2^(e+1).
    std::map<int, std::uint64_t> byExponent;
};

/// Streams a constant from the disk.
Result<WeightStatistics> measureWeight(const Model& model, ValueId weight, const JobContext& job);

} // namespace halfscope
