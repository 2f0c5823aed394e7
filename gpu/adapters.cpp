#include "gpu/adapters.h"

#ifdef __linux__

#include "gpu/platform.h"

#include <algorithm>
#include <span>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

namespace halfscope {
namespace {

Adapter::Kind kindOf(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return Adapter::Kind::Discrete;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return Adapter::Kind::Integrated;
    default: return Adapter::Kind::Software;
    }
}

template <typename Pointer>
Pointer functionOf(const Library& loader, const char* name) {
    return loader.find<std::remove_pointer_t<Pointer>>(name);
}

Adapter describe(const Library& loader, VkPhysicalDevice device) {
    VkPhysicalDeviceProperties properties{};
    functionOf<PFN_vkGetPhysicalDeviceProperties>(loader, "vkGetPhysicalDeviceProperties")(device, &properties);
    VkPhysicalDeviceMemoryProperties memory{};
    functionOf<PFN_vkGetPhysicalDeviceMemoryProperties>(loader, "vkGetPhysicalDeviceMemoryProperties")(device, &memory);
    Adapter adapter{.name = properties.deviceName, .kind = kindOf(properties.deviceType)};
    for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount))
        if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
            adapter.memoryBytes = std::max<std::uint64_t>(adapter.memoryBytes, heap.size);
    return adapter;
}

} // namespace

std::vector<Adapter> listVulkanAdapters() {
    const MutedErrors muted;
    const Result<Library> loader = Library::open("libvulkan.so.1");
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo wanted{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                      .pApplicationInfo = &application};
    VkInstance instance = nullptr;
    if (!loader ||
        functionOf<PFN_vkCreateInstance>(*loader, "vkCreateInstance")(&wanted, nullptr, &instance) != VK_SUCCESS)
        return {};

    const auto enumerate = functionOf<PFN_vkEnumeratePhysicalDevices>(*loader, "vkEnumeratePhysicalDevices");
    std::uint32_t count = 0;
    enumerate(instance, &count, nullptr);
    std::vector<VkPhysicalDevice> devices(count);
    if (enumerate(instance, &count, devices.data()) != VK_SUCCESS)
        count = 0;
    std::vector<Adapter> adapters;
    for (VkPhysicalDevice device : std::span(devices).first(count))
        adapters.push_back(describe(*loader, device));
    functionOf<PFN_vkDestroyInstance>(*loader, "vkDestroyInstance")(instance, nullptr);
    return adapters;
}

} // namespace halfscope

#else

std::vector<halfscope::Adapter> halfscope::listVulkanAdapters() {
    return {};
}

#endif
