#include "core/cost/fit.h"

#include "core/base/text.h"

#include <numeric>

namespace halfscope {

namespace {

/// What a node asks, in the units that make each weight the inverse of a rate.
using Demands = std::array<double, 5>;

Demands demandsOf(const Load& load) {
    const double matrix = load.matrixOperations / 1e9;
    return {load.isHalf ? 0 : matrix, load.isHalf ? matrix : 0, load.otherOperations / 1e9, load.bytes / 1e9, 1e-6};
}

/// Multiplicative updates, which keep the weights positive and the total time right.
Processor refine(const Processor& start, const std::vector<std::pair<Load, double>>& timed) {
    constexpr int rounds = 500;
    constexpr double leastWeight = 1e-7;
    Demands weights{1 / start.matrixGflops, 1 / start.halfMatrixGflops, 1 / start.otherGflops,
                    1 / start.memoryGigabytesPerSecond, start.launchMicroseconds};
    for (int round = 0; round < rounds; ++round) {
        Demands wanted{};
        Demands total{};
        for (const auto& [load, seconds] : timed) {
            const Demands demands = demandsOf(load);
            const double ratio = seconds / std::inner_product(demands.begin(), demands.end(), weights.begin(), 0.0);
            for (std::size_t term = 0; term < demands.size(); ++term) {
                wanted[term] += demands[term] * ratio;
                total[term] += demands[term];
            }
        }
        for (std::size_t term = 0; term < weights.size(); ++term)
            if (total[term] > 0)
                weights[term] = std::max(weights[term] * wanted[term] / total[term], leastWeight);
    }
    return {1 / weights[0], 1 / weights[1], 1 / weights[2], 1 / weights[3], weights[4]};
}

} // namespace

std::optional<Fit> fitProcessor(const Placement& placement, const Work& work, const Measurement& measurement,
                                Device device) {
    constexpr std::size_t fewestNodes = 20;
    const Machine usual;
    const Pricing pricing(placement, work, usual);
    std::vector<std::pair<Load, double>> timed;
    for (const NodeId node : measurement.seconds.ids())
        if (measurement.devices[node] == device && measurement.seconds[node] > 0 &&
            placement.stepOf[node] != none<StepIndex>)
            timed.emplace_back(pricing.loadOf(placement.stepOf[node]), measurement.seconds[node]);
    if (timed.size() < fewestNodes)
        return {};

    Fit fit{refine(device == Device::Cpu ? usual.cpu : usual.gpu, timed), timed.size()};
    if (device == Device::Cpu) // It computes half precision in float32.
        fit.processor.halfMatrixGflops = fit.processor.matrixGflops;
    double meanLog = 0;
    double totalSeconds = 0;
    for (const double seconds : std::views::values(timed)) {
        meanLog += std::log(seconds) / static_cast<double>(timed.size());
        totalSeconds += seconds;
    }
    std::vector<double> misses;
    double variance = 0;
    for (const auto& [load, seconds] : timed) {
        const double estimate = load.secondsOn(fit.processor);
        misses.push_back(std::abs(std::log(estimate / seconds)));
        variance += std::pow(std::log(seconds) - meanLog, 2);
        fit.weightedError += std::abs(estimate - seconds) / totalSeconds;
    }
    std::ranges::sort(misses);
    fit.medianFactor = std::exp(misses[misses.size() / 2]);
    fit.explainedVariance =
        variance > 0 ? 1 - (std::inner_product(misses.begin(), misses.end(), misses.begin(), 0.0) / variance) : 0;
    return fit;
}

std::string describe(const Fit& fit) {
    return formatted(
        "{}; R² of log time {:.2f}; the median node is off {:.2f}-fold; errors add up to {:.0f}% of the time",
        countOf(fit.nodes, "timed node"), fit.explainedVariance, fit.medianFactor, 100 * fit.weightedError);
}

} // namespace halfscope
