#include "tests/gpu_check/steps.h"

namespace halfscope::gpu_check {
namespace {

const std::string cuda = "cuda";
const std::string webGpu = "webgpu";
const Words smallModels{"decoder", "encoder", "unet"};
/// The only one whose times say more than what a launch costs.
const std::string largeModel = "sd15";

double limitFor(const std::string& model) {
    return model == largeModel ? 100 : 40;
}

Conversion unfusedHalf() {
    return {"fp16", "none", "cuda"};
}

/// The operators that only CUDA has are left out elsewhere.
Conversion fusedFor(const std::string& device, const std::string& format = "fp16") {
    return {format, "all", device == cuda ? "cuda" : "webgpu"};
}

Step kernel(const std::string& name) {
    return {cuda, "kernel " + name, 40, [=](Workbench& bench) { return runKernelProgram(bench, "kernel_" + name); }};
}

Step ranges(const std::string& device, const std::string& model) {
    return {device, "ranges " + model, limitFor(model),
            [=](Workbench& bench) { return compareRanges(bench, model, device); }};
}

Step verify(const std::string& device, const std::string& model, const Conversion& conversion) {
    return {device,
            formatted("verify {} {} {}", model, conversion.fusions == "none" ? "unfused" : "fused", conversion.format),
            limitFor(model), [=](Workbench& bench) { return verifyExport(bench, model, device, conversion); }};
}

Step place(const std::string& model) {
    return {.device = cuda,
            .subject = "place " + model,
            .limit = limitFor(model),
            .run = [=](Workbench& bench) { return comparePlacement(bench, model, fusedFor(cuda)); },
            .needsArithmetic = false};
}

Step cost(const std::string& device, const std::string& model, int runs) {
    return {device, "profile cost " + model, limitFor(model),
            [=](Workbench& bench) { return measureProfileCost(bench, model, device, runs); }};
}

Step timing(const std::string& device, const std::string& model, int runs) {
    return {device, "time " + model, limitFor(model),
            [=](Workbench& bench) { return timeExports(bench, model, device, unfusedHalf(), fusedFor(device), runs); }};
}

Step peer(const std::string& model, int runs) {
    return {cuda, "peer " + model, limitFor(model),
            [=](Workbench& bench) { return timeAgainstPeer(bench, model, cuda, fusedFor(cuda), runs); }};
}

} // namespace

std::vector<Step> allSteps(int runs) {
    std::vector<Step> steps{kernel("test"), kernel("bench")};
    const auto addAccuracy = [&](const std::string& device) {
        for (const std::string& model : smallModels)
            steps.insert(steps.end(), {ranges(device, model), verify(device, model, unfusedHalf()),
                                       verify(device, model, fusedFor(device))});
    };
    addAccuracy(cuda);
    for (const std::string& model : smallModels)
        steps.push_back(place(model));
    steps.insert(steps.end(), {ranges(cuda, largeModel), verify(cuda, largeModel, fusedFor(cuda)),
                               timing(cuda, largeModel, runs), cost(cuda, largeModel, runs)});
    steps.insert(steps.end(), {peer("encoder", runs), peer(largeModel, runs)});
    addAccuracy(webGpu);
    steps.insert(steps.end(), {cost(webGpu, "decoder", runs), cost(webGpu, "unet", runs)});
    for (const std::string& model : smallModels)
        steps.insert(steps.end(), {timing(webGpu, model, runs), timing(cuda, model, runs)});
    // In float32, a fused kernel that is only a little wrong cannot hide among rounding errors.
    for (const std::string& model : smallModels)
        steps.push_back(verify(cuda, model, fusedFor(cuda, "fp32")));
    return steps;
}

} // namespace halfscope::gpu_check
