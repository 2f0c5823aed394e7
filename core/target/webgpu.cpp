#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/target/targets.h"

namespace halfscope {
namespace {

constexpr std::string_view table =
#include "embedded/webgpu-1.32.tsv.inc"
    ;

class WebGpuTarget final : public Target {
public:
    WebGpuTarget() : Target(Release::named("1.32")) {
        provider = "WebGpuExecutionProvider";
        kernels = &m_kernels;
        pinSetting = "cpu(=halfscope_cpu)";
        partitionsTwice = true;
        brokenOps = {"BiasSplitGelu"}; // It throws in float16.
    }

    [[nodiscard]] Result<> accept(const Candidate& candidate) const override {
        if (has(candidate.node(), Trait::Attends))
            return fail("WebGPU's attention kernel has given wrong results from 32 tokens on");
        return Target::accept(candidate);
    }

    [[nodiscard]] std::string_view declines(const Model& /*model*/, const Node& node) const override {
        if (node.op == "MatMulBnb4" && intAttribute(*node.proto, "transB", 1) == 0)
            return "transB = 0";
        if (node.op != "Attention")
            return {};
        if (node.hasInput(3))
            return "a mask index";
        const bool hasCache = node.hasInput(4) || node.hasInput(6) || node.output(1) != none<ValueId> ||
                              intAttribute(*node.proto, "past_present_share_buffer", 0) != 0;
        return hasCache ? "a cache" : "";
    }

private:
    KernelTable m_kernels{table};
};

} // namespace

/// The plugin does not load into older releases.
std::unique_ptr<Target> makeWebGpuTarget(const Release& /*release*/) {
    return std::make_unique<WebGpuTarget>();
}

} // namespace halfscope
