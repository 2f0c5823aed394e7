#pragma once

#include "core/placement/placement.h"

namespace halfscope {

/// Where a real ONNX Runtime put the nodes, as its verbose log or its profiling JSON says.
struct Measurement {
    /// Automatic for a node that it does not name, as after a fusion, and for every node of a run on WebGPU.
    IdVector<NodeId, Device> devices;
    /// For one run. Empty unless it is from profiling JSON.
    IdVector<NodeId, double> seconds;
    /// These count the runtime's nodes, its own among them. A log names none if one provider has them all.
    std::size_t onCuda = 0;
    std::size_t onWebGpu = 0;
    std::size_t onCpu = 0;
    std::size_t copies = 0;
    std::size_t strangers = 0; ///< Those that the model does not have.

    /// Such a run gives times alone: even what it leaves to the CPU says nothing about CUDA's placement.
    [[nodiscard]] bool ranOnWebGpu() const { return onWebGpu > 0; }

    /// The nodes that are on another device than predicted.
    [[nodiscard]] std::vector<NodeId> differences(const Placement& placement) const;
};

/// Of a log with several sessions, it takes the one that names most of the model's nodes.
/// Providers other than the CPU's and CUDA's are refused, except for WebGPU's in profiling JSON.
Result<Measurement> parseMeasurement(const Model& model, std::string_view bytes);
Result<Measurement> loadMeasurement(const Model& model, const std::filesystem::path& path);

/// Whether the start of a file is that of such a log or JSON.
bool looksLikeMeasurement(std::string_view start);

} // namespace halfscope
