#include "gpu/webgpu_plugin.h"

#include "core/base/text.h"
#include "gpu/platform.h"

#include <algorithm>
#include <cstdlib>

namespace halfscope {
namespace {

/// 1.26 has the interface for plugins, but refuses this one.
constexpr int oldestRuntime = 27;

#ifdef __linux__
constexpr bool runsOnVulkan = true;
#else
constexpr bool runsOnVulkan = false;
#endif

/// From what the runtime found out about the machine's hardware.
Adapter describe(const OrtApi& api, const OrtHardwareDevice* hardware) {
    const auto fact = [&](const char* key) -> std::string {
        const char* value = api.GetKeyValue(api.HardwareDevice_Metadata(hardware), key);
        return value ? value : "";
    };
    Adapter adapter{.name = fact("Description"),
                    .kind = fact("Discrete") == "1" ? Adapter::Kind::Discrete : Adapter::Kind::Integrated};
    if (adapter.name.empty())
        adapter.name = api.HardwareDevice_Vendor(hardware);
    if (api.HardwareDevice_Type(hardware) != OrtHardwareDeviceType_GPU)
        adapter.kind = Adapter::Kind::Software;
    if (adapter.kind == Adapter::Kind::Discrete)
        adapter.memoryBytes = std::strtoull(fact("DxgiVideoMemory").c_str(), nullptr, 10) << 20;
    return adapter;
}

std::vector<Adapter> reachableOf(std::vector<Adapter> all) {
    std::ranges::stable_sort(all, {}, &Adapter::kind);
    std::vector<Adapter> reachable{all.front()};
    if (const auto frugal = std::ranges::find(all, Adapter::Kind::Integrated, &Adapter::kind);
        frugal != all.end() && frugal != all.begin())
        reachable.push_back(*frugal);
    return reachable;
}

Result<std::span<const OrtEpDevice* const>> registerPlugin(const Runtime& runtime) {
    if (runtime.minorVersion() < oldestRuntime)
        return fail("ONNX Runtime {} is too old for the WebGPU plugin; the one that ships with Halfscope is not",
                    runtime.version());
    // Without it the plugin offers nothing where the runtime sees no card, as in a virtual machine.
    setEnvironment("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1");
    HS_ASSIGN(const Library library,
              within("the WebGPU plugin does not load",
                     Library::open(Library::shipped(Library::fileName("onnxruntime_providers_webgpu")))));
    const OrtApi& api = runtime.api();
    HS_TRY(within(formatted("ONNX Runtime {} refuses the WebGPU plugin", runtime.version()),
                  runtime.check(api.RegisterExecutionProviderLibrary(runtime.environment(), "webgpu",
                                                                     library.fileOf("CreateEpFactories").c_str()))));
    const OrtEpDevice* const* devices = nullptr;
    std::size_t count = 0;
    HS_TRY(runtime.check(api.GetEpDevices(runtime.environment(), &devices, &count)));
    return std::span(devices, count);
}

} // namespace

Result<WebGpuPlugin> WebGpuPlugin::load(const Runtime& runtime) {
    std::vector<Adapter> adapters = listVulkanAdapters();
    if (runsOnVulkan && adapters.empty())
        return fail("no GPU with a Vulkan driver was found; install the card's driver and the Vulkan loader, "
                    "libvulkan.so.1");
    // The plugin would turn to a software driver in silence if it cannot use the card's.
    if (!std::ranges::all_of(adapters, &Adapter::isSoftware))
        setEnvironment("VK_LOADER_DRIVERS_DISABLE", "lvp_*,*swiftshader*");

    WebGpuPlugin plugin(runtime);
    HS_ASSIGN(const auto devices, registerPlugin(runtime));
    for (const OrtEpDevice* device : devices) {
        if (std::string_view(runtime.api().EpDevice_EpName(device)) != "WebGpuExecutionProvider")
            continue;
        plugin.m_device = device;
        if (!runsOnVulkan)
            adapters.push_back(describe(runtime.api(), runtime.api().EpDevice_Device(device)));
    }
    if (!plugin.m_device)
        return fail("the WebGPU plugin offers no device");
    plugin.m_adapters = reachableOf(std::move(adapters));
    return plugin;
}

Result<> WebGpuPlugin::addProvider(OrtSessionOptions* options, int index,
                                   std::span<const std::string> nodesOnCpu) const {
    const std::string names = join(nodesOnCpu, "\n");
    // Preserving the device keeps its compiled shaders from one session to the next.
    const std::array keys{"powerPreference", "preserveDevice", "forceCpuNodeNames"};
    const std::array values{index == 0 ? "high-performance" : "low-power", "1", names.c_str()};
    const std::size_t count = keys.size() - (names.empty() ? 1 : 0);
    return m_runtime.check(m_runtime.api().SessionOptionsAppendExecutionProvider_V2(
        options, m_runtime.environment(), &m_device, 1, keys.data(), values.data(), count));
}

} // namespace halfscope
