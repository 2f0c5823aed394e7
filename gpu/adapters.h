#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace halfscope {

/// A device that WebGPU can run on.
struct Adapter {
    /// In the order in which WebGPU prefers them when it is asked for speed.
    enum class Kind : std::uint8_t { Discrete, Integrated, Software };

    std::string name;
    Kind kind = Kind::Software;
    std::uint64_t memoryBytes = 0; ///< Zero if it is not known.

    [[nodiscard]] bool isSoftware() const { return kind == Kind::Software; }
};

/// The devices that the machine's Vulkan drivers offer, which on Linux are those of WebGPU. The plugin does not say
/// which adapter it takes, and the runtime's own list has cards with no driver too. Empty on other systems.
std::vector<Adapter> listVulkanAdapters();

} // namespace halfscope
