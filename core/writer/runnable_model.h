#pragma once

#include "core/base/result.h"
#include "core/model/model.h"
#include <filesystem>

namespace halfscope {

/// A node that does the work of many in one kernel.
struct FusedNode {
    std::string name;
    std::string op;
    std::string form; ///< See formOf().
};

/// A model that ONNX Runtime can load from memory, with our own operators in it. Its weights stay in the source's
/// files.
struct RunnableModel {
    static constexpr const char* domain = "halfscope";
    /// Takes any tensor, and has no output. Its attribute indexes `probed`.
    static constexpr const char* probeOp = "Probe";
    static constexpr const char* slotAttribute = "slot";
    /// Takes the inputs of a fused node, and has no output. Its attribute indexes `fusedNodes`.
    static constexpr const char* witnessOp = "Witness";
    /// Rounds float32 through the element type in its attribute.
    static constexpr const char* roundOp = "Round";
    static constexpr const char* typeAttribute = "through";

    std::string bytes;
    std::filesystem::path dataFolder; ///< What the weights' locations are relative to.
    std::vector<std::string> outputs;
    std::vector<FusedNode> fusedNodes;
    std::size_t expandedNodes = 0; ///< How many operators that only CUDA has were spelled out.
};

struct Instrumentation {
    std::vector<ValueId> probed; ///< Ascending.
    /// If so, half precision is computed in float32, and each tensor is rounded as it is made.
    bool emulatesHalf = false;
    /// If so, emulation also gives NaN where a skip norm of a release that sums in half would overflow.
    bool emulatesSkipNormSums = false;
    bool expandsCudaOnlyOps = false;
    bool witnessesFusedNodes = false;
};

/// The float tensors that are not constants.
std::vector<ValueId> activationsOf(const Model& model);

bool hasHalfTensors(const Model& model);

/// Nodes are named by their ids, and random ones get a seed, so that two runs can be compared.
Result<RunnableModel> makeRunnable(const Model& model, const Instrumentation& instrumentation);

} // namespace halfscope
