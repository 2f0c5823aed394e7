#pragma once

#include "core/base/result.h"
#include "core/model/model.h"
#include <filesystem>

namespace halfscope {

/// A model that ONNX Runtime can load from memory, with our own operators in it. Its weights stay in the source's
/// files.
struct RunnableModel {
    static constexpr const char* domain = "halfscope";
    /// Takes any tensor, and has no output. Its attribute indexes `probed`.
    static constexpr const char* probeOp = "Probe";
    static constexpr const char* slotAttribute = "slot";
    /// Rounds float32 through the element type in its attribute.
    static constexpr const char* roundOp = "Round";
    static constexpr const char* typeAttribute = "through";

    std::string bytes;
    std::filesystem::path dataFolder; ///< What the weights' locations are relative to.
    std::vector<std::string> outputs;
    std::vector<ValueId> probed;
};

struct Instrumentation {
    std::vector<ValueId> probed; ///< Ascending.
    /// If so, half precision is computed in float32 and each tensor rounded as it is made, and operators that only CUDA
    /// has are spelled out.
    bool isForCpu = false;
};

/// The float tensors that are not constants.
std::vector<ValueId> activationsOf(const Model& model);

bool hasHalfTensors(const Model& model);

/// Nodes are named by their ids, and random ones get a seed, so that two runs can be compared.
Result<RunnableModel> makeRunnable(const Model& model, const Instrumentation& instrumentation);

} // namespace halfscope
