// A Vulkan driver that passes the software one off as a card. HALFSCOPE_DOUBLE_DRIVER names the real driver.
// HALFSCOPE_DOUBLE_MEMORY is the size that it claims, and HALFSCOPE_DOUBLE_LARGEST the largest block that it gives.

#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <span>
#include <string_view>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

namespace {

template <typename Pointer>
Pointer exported(const char* name) {
    static void* const driver = ::dlopen(std::getenv("HALFSCOPE_DOUBLE_DRIVER"), RTLD_NOW);
    return reinterpret_cast<Pointer>(::dlsym(driver, name));
}

VkDeviceSize sizeFrom(const char* variable, VkDeviceSize usual) {
    const char* text = std::getenv(variable);
    return text ? std::strtoull(text, nullptr, 10) : usual;
}

struct {
    PFN_vkGetPhysicalDeviceProperties properties;
    PFN_vkGetPhysicalDeviceMemoryProperties memory;
    PFN_vkGetDeviceProcAddr deviceFunction;
    PFN_vkAllocateMemory allocate;
} real;

void getProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
    real.properties(device, properties);
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void getMemory(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties* memory) {
    real.memory(device, memory);
    for (VkMemoryHeap& heap : std::span(memory->memoryHeaps, memory->memoryHeapCount))
        heap.size = sizeFrom("HALFSCOPE_DOUBLE_MEMORY", heap.size);
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* wanted, const VkAllocationCallbacks* callbacks,
                  VkDeviceMemory* memory) {
    if (wanted->allocationSize > sizeFrom("HALFSCOPE_DOUBLE_LARGEST", VK_WHOLE_SIZE))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return real.allocate(device, wanted, callbacks, memory);
}

template <typename Pointer>
PFN_vkVoidFunction replace(PFN_vkVoidFunction found, Pointer& kept, Pointer ours) {
    kept = reinterpret_cast<Pointer>(found);
    return reinterpret_cast<PFN_vkVoidFunction>(ours);
}

PFN_vkVoidFunction getDeviceFunction(VkDevice device, const char* name) {
    const PFN_vkVoidFunction found = real.deviceFunction(device, name);
    return std::string_view(name) == "vkAllocateMemory" ? replace(found, real.allocate, allocate) : found;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): Vulkan's loader looks for these names.
extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* version) {
    return exported<VkResult (*)(std::uint32_t*)>("vk_icdNegotiateLoaderICDInterfaceVersion")(version);
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
    const PFN_vkVoidFunction found = exported<PFN_vkGetInstanceProcAddr>("vk_icdGetInstanceProcAddr")(instance, name);
    const std::string_view wanted = found ? name : "";
    if (wanted == "vkGetPhysicalDeviceProperties")
        return replace(found, real.properties, getProperties);
    if (wanted == "vkGetPhysicalDeviceMemoryProperties")
        return replace(found, real.memory, getMemory);
    if (wanted == "vkGetDeviceProcAddr")
        return replace(found, real.deviceFunction, getDeviceFunction);
    return found;
}
// NOLINTEND(readability-identifier-naming)
