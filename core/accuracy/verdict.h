#pragma once

#include "core/accuracy/measure.h"
#include "core/base/json_fwd.h"
#include "core/base/result.h"
#include "core/model/model.h"

namespace halfscope {

/// How a converted model compares with its original. Each figure is the worst over all samples.
struct Verdict {
    static constexpr double usualLimit = 0.05;
    static constexpr double infinity = std::numeric_limits<double>::infinity();
    static constexpr const char* notCompared = "not compared";

    struct Output {
        std::string name;
        /// The largest difference over the original's largest magnitude in any sample; or for labels, the share that
        /// differs. Infinite where only the original is finite, and with a mismatch.
        double maxError = 0;
        double cosine = 1;
        std::string note; ///< Why it could not be compared as usual.
        /// A few words that stand in place of the error where none can be measured, such as "length differs".
        std::string mismatch;

        /// The measure that fits the output or was chosen for it, and what it shows. See Reading.
        Criterion criterion;
        double figure = 0;
        std::optional<double> topAgreement; ///< For logits, the share of choices with the same token on top.
        /// See Criterion::excessOf(). The first is the worst of the second, which has one for each sample.
        double excess = 0;
        std::vector<double> excessBySample;
        std::vector<std::size_t> blankSamples; ///< Those in which the original is NaN everywhere.
        /// The figure of the original against itself under a disturbance of rounding's size, if that was measured.
        std::optional<double> noiseFloor;

        [[nodiscard]] bool isJudged() const { return mismatch != notCompared; }
        /// Whether the original itself misses the limit when it is disturbed.
        [[nodiscard]] bool isChaotic() const { return noiseFloor && criterion.excessOf(*noiseFloor) > 1; }
        /// "KL divergence 2.1e-05, top token 100%".
        [[nodiscard]] std::string describeFigure() const;
    };

    struct NodeError {
        /// The norm of the difference at its outputs over the norm of the original's, estimated from a few elements.
        float error = -1;
        /// What of that its inputs did not have: the root of the difference of the squares.
        float growth = 0;

        [[nodiscard]] bool isKnown() const { return error >= 0; }
    };

    std::vector<Output> outputs;
    IdVector<NodeId, NodeError> nodes; ///< Those of the original.
    /// The first node of the converted model to make NaN or infinity where the original has none.
    std::string firstNonFinite;
    std::string firstNonFiniteId;
    NodeId firstNonFiniteInOriginal = none<NodeId>; ///< For a Cast that was added, the node that feeds it.

    std::size_t samples = 0;
    bool hasRandomInputs = false;
    bool isEmulated = false;
    std::string device;
    std::string runtimeVersion;

    /// The id of the first node whose overflow came out as zeros. WebGPU gives those where CUDA gives NaN.
    std::string firstZeroed;
    std::size_t sampleOfNonFinite = 0; ///< Where `firstNonFinite` was seen.
    /// The largest error with the runtime's default optimizations on. Nothing if that was not run.
    std::optional<double> optimizedError;

    /// Infinite if an overflow came out as zeros, however little that changed the outputs.
    [[nodiscard]] double maxError() const;
    /// The worst of the outputs that could be judged, each by its own criterion. Up to 1 meets them all.
    [[nodiscard]] double excess() const;
    /// That of the first output which has one.
    [[nodiscard]] std::string mismatch() const;
    [[nodiscard]] bool ranOnWebGpu() const { return device.starts_with("webgpu"); }
    /// "2 samples on cpu with ONNX Runtime 1.24.2, half precision emulated".
    [[nodiscard]] std::string describeRun() const;
    /// The nodes where the error grows most.
    [[nodiscard]] std::vector<NodeId> worstNodes(std::size_t count) const;
};

/// As `verify --json` prints it, and the way back.
Json verdictToJson(const Model& original, const Verdict& verdict);
Result<Verdict> verdictFromJson(const Model& original, const Json& json);

/// Three digits, or "not finite", or else the mismatch that kept it from being measured.
std::string formatError(double error, std::string_view mismatch = {});

} // namespace halfscope
