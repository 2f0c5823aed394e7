#include "gpu/engine.h"

#include "gpu/fused_op_checker.h"

namespace halfscope {

std::string_view keyOf(EngineKind kind) {
    switch (kind) {
    case EngineKind::Cuda: return "cuda";
    case EngineKind::WebGpu: return "webgpu";
    case EngineKind::Cpu: break;
    }
    return "cpu";
}

std::string Engine::deviceName() const {
    return kind == EngineKind::Cpu ? "cpu" : formatted("{}:{}", keyOf(kind), index);
}

std::vector<std::string> Engine::cautions() const {
    if (kind != EngineKind::WebGpu)
        return {};
    std::vector<std::string> cautions = checker->findings();
    if (const Adapter& adapter = plugin->adapters()[index]; adapter.isSoftware())
        cautions.push_back(formatted("{} is {}, a software adapter: its numbers are real, but its speed is no GPU's",
                                     deviceName(), adapter.name));
    return cautions;
}

} // namespace halfscope
