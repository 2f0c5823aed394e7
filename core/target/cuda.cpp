#include "core/model/protos.h"
#include "core/ops/op_traits.h"
#include "core/target/cuda_launch_limits.h"
#include "core/target/targets.h"

#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

constexpr std::string_view cuda126 =
#include "embedded/cuda-1.26.tsv.inc"
    ;
constexpr std::string_view cuda132 =
#include "embedded/cuda-1.32.tsv.inc"
    ;

std::string_view refuseRecurrence(const Node& node) {
    const auto sets = [&](std::string_view name) { return findAttribute(*node.proto, name) != nullptr; };
    if (sets("activation_alpha") || sets("activation_beta") || sets("clip"))
        return "clipping or activation parameters";
    if (const auto* activations = findAttribute(*node.proto, "activations")) {
        const int gates = node.is("LSTM") ? 3 : 2;
        for (int index = 0; index < activations->strings_size(); ++index) {
            const std::string& name = activations->strings(index);
            if (node.is("RNN") ? name != "Tanh" && name != "Relu" : name != (index % gates == 0 ? "Sigmoid" : "Tanh"))
                return "these activations";
        }
    }
    if (node.is("LSTM") && (intAttribute(*node.proto, "input_forget", 0) != 0 || node.hasInput(7)))
        return "peepholes or input_forget";
    return node.is("GRU") && intAttribute(*node.proto, "linear_before_reset", 0) != 1 ? "linear_before_reset = 0" : "";
}

class CudaTarget final : public Target {
public:
    explicit CudaTarget(const Release& itsRelease)
        : Target(itsRelease), m_kernels(itsRelease.name == "1.26" ? cuda126 : cuda132) {
        provider = "CUDAExecutionProvider";
        kernels = &m_kernels;
        pinSetting = "cpu(=halfscope_cpu);cuda(=halfscope_cuda)";
        bfloat16Needs = "an Ampere card (sm_80) or a later one";
        sumsSkipNormsInHalf = release.name == "1.26";
        takesPackedAttention = true;
        needsAlignedBias = true;
        attendsWithCache = release.name != "1.26";
    }

    [[nodiscard]] Result<> accept(const Candidate& candidate) const override {
        HS_TRY(Target::accept(candidate));
        return checkCudaLaunch(candidate);
    }

    [[nodiscard]] std::string_view declines(const Model& model, const Node& node) const override {
        if (node.op == "NhwcConv" && node.hasInput(1) && !model.values[node.input(1)].constant)
            return "weights that are not constant";
        if (has(node, Trait::Recurs))
            return refuseRecurrence(node);
        if (isAnyOf(node, {"ArgMax", "ArgMin"}) && intAttribute(*node.proto, "select_last_index", 0) != 0)
            return "select_last_index";
        if (node.is("Cast") && intAttribute(*node.proto, "to", 0) == onnx::TensorProto::STRING)
            return "strings";
        if (!node.is("ConvTranspose"))
            return {};
        const std::vector<std::int64_t> pads = intsAttribute(*node.proto, "pads");
        const auto* autoPad = findAttribute(*node.proto, "auto_pad");
        const auto middle = pads.begin() + (std::ssize(pads) / 2);
        return !std::equal(pads.begin(), middle, middle) || (autoPad && autoPad->s().starts_with("SAME"))
                   ? "uneven padding"
                   : "";
    }

private:
    KernelTable m_kernels;
};

} // namespace

std::unique_ptr<Target> makeCudaTarget(const Release& release) {
    return std::make_unique<CudaTarget>(release);
}

} // namespace halfscope
