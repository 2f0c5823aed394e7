#pragma once

#include "core/base/job.h"
#include "core/base/scratch_folder.h"
#include "core/target/target.h"
#include <filesystem>

namespace halfscope {

/// A node that does the work of many in one kernel.
struct FusedNode {
    std::string name;
    std::string op;
    std::string form; ///< See formOf().
};

/// A model that ONNX Runtime can load from memory, with our own operators in it. Its weights stay in the source's
/// files, and those that a pass derives go to a file of their own.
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
    /// Moves each float32 element at random, by as much as rounding to the bits in its attribute might.
    static constexpr const char* disturbOp = "Disturb";
    static constexpr const char* bitsAttribute = "bits";

    std::string bytes;
    std::filesystem::path dataFolder; ///< What the weights' locations are relative to.
    std::vector<std::filesystem::path> dataFiles;
    std::shared_ptr<const void> derivedWeights; ///< Keeps their folder, if there are any. It must outlive the session.
    std::vector<std::string> outputs;
    std::vector<FusedNode> fusedNodes;
    std::size_t expandedNodes = 0; ///< How many operators that the device lacks were spelled out.
};

struct Instrumentation {
    std::vector<ValueId> probed; ///< Ascending.
    /// If so, half precision is computed in float32, and each tensor is rounded as it is made.
    bool emulatesHalf = false;
    /// If so, emulation also gives NaN where a skip norm of a release that sums in half would overflow.
    bool emulatesSkipNormSums = false;
    /// If set, those of the runtime's own operators that it lacks are spelled out, as far as we can.
    const Target* spellsOutFor = nullptr;
    bool witnessesFusedNodes = false;
    /// If above zero, float inputs and embeddings are disturbed as by rounding to so many bits.
    int disturbedBits = 0;
};

bool hasHalfTensors(const Model& model);

/// Nodes are named by their ids, and random ones get a seed, so that two runs can be compared.
Result<RunnableModel> makeRunnable(const Model& model, const Instrumentation& instrumentation, const JobContext& job);

} // namespace halfscope
