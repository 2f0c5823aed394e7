// What a step can find out. Each fails if a program did, and otherwise returns its figures.
#pragma once

#include "tests/gpu_check/workbench.h"

namespace halfscope::gpu_check {

struct Findings {
    Json figures = Json::object();
    /// Why the figures are wrong. Empty if they are not.
    std::string fault;
    /// False where there is no limit to hold them against.
    bool isJudged = true;
    /// What a program printed, where that is the result.
    std::string printed;
};

/// Runs kernel_test or kernel_bench, which judge themselves.
Result<Findings> runKernelProgram(Workbench& bench, const std::string& name);

Result<Findings> compareRanges(Workbench& bench, const std::string& model, const std::string& device);
/// The time of a profiled sample against that of a plain run, over `runs` of each.
Result<Findings> measureProfileCost(Workbench& bench, const std::string& model, const std::string& device, int runs);

Result<Findings> verifyExport(Workbench& bench, const std::string& model, const std::string& device,
                              const Conversion& conversion);
Result<Findings> comparePlacement(Workbench& bench, const std::string& model, const Conversion& conversion);
/// Times the float32 original beside its exports, without fusions and with them.
Result<Findings> timeExports(Workbench& bench, const std::string& model, const std::string& device,
                             const Conversion& unfused, const Conversion& fused, int runs);
/// Times the fused export beside that of ONNX Runtime's own optimizer and converter.
Result<Findings> timeAgainstPeer(Workbench& bench, const std::string& model, const std::string& device,
                                 const Conversion& fused, int runs);

} // namespace halfscope::gpu_check
