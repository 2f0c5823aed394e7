#pragma once

#include "core/placement/placement.h"

namespace halfscope {

/// Where a real ONNX Runtime put the nodes, as its verbose log or its profiling JSON says.
struct Measurement {
    /// Automatic for a node that it does not name, as after a fusion, and for all if it gives times alone.
    IdVector<NodeId, Device> devices;
    /// For one run. Empty unless it is from profiling JSON.
    IdVector<NodeId, double> seconds;
    /// These count the runtime's nodes, its own among them. A log names none if one provider has them all.
    std::size_t onGpu = 0;
    std::size_t onCpu = 0;
    std::size_t copies = 0;
    std::size_t strangers = 0; ///< Those that the model does not have.

    const Target* gpu = nullptr; ///< The one that it ran on.
    /// If that is not the GPU for which the plan is, even what it left to the CPU says nothing of the prediction.
    bool givesTimesAlone = false;

    /// The nodes that are on another device than predicted.
    [[nodiscard]] std::vector<NodeId> differences(const Placement& placement) const {
        std::vector<NodeId> nodes;
        for (const NodeId node : devices.ids()) {
            const Site site = placement.sites[node];
            if ((devices[node] == Device::Cpu && isOnGpu(site)) || (devices[node] == Device::Gpu && isOnCpu(site)))
                nodes.push_back(node);
        }
        return nodes;
    }
};

using MeasurementPtr = std::shared_ptr<const Measurement>;

} // namespace halfscope
