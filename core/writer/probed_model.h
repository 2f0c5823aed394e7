#pragma once

#include "core/base/result.h"
#include "core/model/model.h"

#include <filesystem>

namespace halfscope {

/// A model with a probe node on each float tensor that is not a constant, ready for ONNX Runtime to load from memory.
struct ProbedModel {
    static constexpr const char* domain = "halfscope";
    static constexpr const char* op = "Probe";
    /// The probe's integer attribute, which indexes `probed`.
    static constexpr const char* slotAttribute = "slot";

    std::string bytes;
    /// What the weights' locations are relative to. They stay in the source's files.
    std::filesystem::path dataFolder;
    std::vector<ValueId> probed;
};

Result<ProbedModel> addProbes(const Model& model);

} // namespace halfscope
