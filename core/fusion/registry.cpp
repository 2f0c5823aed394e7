#include "core/fusion/registry.h"

#include "core/fusion/rules/rules.h"

namespace halfscope {

bool FusionRule::serves(FusionTarget target) const {
    return std::ranges::find(targets, target) != targets.end();
}

std::span<const FusionRule> fusionRules() {
    using enum FusionRule::Stage;
    using enum FusionTarget;
    using namespace rules;
    static const std::vector<std::string_view> idle{"Identity", "Cast",    "Dropout",   "Concat",
                                                    "Mul",      "Div",     "Transpose", "Expand",
                                                    "Reshape",  "Flatten", "Squeeze",   "Unsqueeze"};
    static const std::vector<std::string_view> repeated{
        "Shape", "Gather",    "Unsqueeze", "Concat", "Slice", "Reshape", "Expand", "Cast",
        "Range", "Transpose", "Where",     "Add",    "Sub",   "Mul",     "Mod",    "Pad"};
    static const std::vector<std::string_view> layoutFree{
        "Shape",   "Resize", "Concat", "Add",         "Sub",       "Mul",  "Div",  "Relu",     "LeakyRelu",
        "Sigmoid", "Tanh",   "Clip",   "HardSigmoid", "HardSwish", "Cast", "Gelu", "QuickGelu"};
    // clang-format off
    static const std::vector<FusionRule> all{
        {"dead", "Nodes and weights that nothing reads", CleanUp, {}, nullptr},
        {"constants", "Work on constants and known sizes", CleanUp, {}, foldConstant},
        {"shapes", "Reshape targets that can be constant", CleanUp, {"Reshape"}, foldReshapeTarget},
        {"idle", "Nodes that change nothing", CleanUp, idle, dropIdle},
        {"duplicates", "Nodes that repeat another", CleanUp, repeated, mergeDuplicate},
        {"dequantize", "DequantizeLinear of constants", CleanUp, {"DequantizeLinear"}, foldDequantize},

        {"conv-batch-norm", "BatchNormalization, folded into its Conv", Kernels, {"BatchNormalization"}, foldBatchNorm},
        {"layer-norm", "A layer norm that is spelled out", Kernels, {"Sqrt"}, fuseLayerNorm},
        {"rms-norm", "An RMS norm that is spelled out", Kernels, {"Sqrt"}, fuseRmsNorm},
        {"group-norm", "A group norm, with its SiLU", Kernels, {"InstanceNormalization", "GroupNormalization"},
         fuseGroupNorm, {Cuda, Onnx}},
        {"gelu", "Gelu with erf", Kernels, {"Erf"}, fuseGelu},
        {"fast-gelu", "Gelu with tanh", Kernels, {"Tanh"}, fuseFastGelu},
        {"quick-gelu", "x times the sigmoid of a multiple of x", Kernels, {"Sigmoid"}, fuseQuickGelu},
        {"rotary", "Rotary position embedding", Kernels, {"Neg"}, fuseRotary},
        {"attention", "Attention, with masks and biases", Kernels, {"Softmax"}, fuseAttention, {Cuda, Cpu, Onnx}, {}, true},
        {"channels-last", "Conv with the channels last", Kernels, {"Conv"}, useChannelsLast, {Cuda}},

        {"idle", "", Tidying, idle, dropIdle},
        {"transposes", "", Tidying, layoutFree, sinkTransposes, {Cuda}, {}, true},
        {"duplicates", "", Tidying, repeated, mergeDuplicate},

        {"packed-attention", "One product for queries, keys and values", Neighbours, {"MultiHeadAttention"},
         packProjections, {Cuda, Cpu}, {"attention"}, true},
        {"embed-layer-norm", "Embeddings, summed and normalized", Neighbours, {"LayerNormalization"},
         fuseEmbedLayerNorm, {Cuda, Cpu}, {"layer-norm"}, true},
        {"bias-split-gelu", "A bias, then one half gated by the other", Neighbours, {"Gelu"},
         fuseBiasSplitGelu, {Cuda}, {"gelu"}},
        {"bias-gelu", "A bias, then Gelu", Neighbours, {"Gelu", "FastGelu"},
         fuseBiasGelu, {Cuda, Cpu}, {"gelu", "fast-gelu"}},
        {"skip-layer-norm", "A skip connection, then a layer or RMS norm", Neighbours,
         {"LayerNormalization", "SimplifiedLayerNormalization", "RMSNormalization"},
         fuseSkipLayerNorm, {Cuda, Cpu}, {"layer-norm", "rms-norm"}, true},
        {"skip-group-norm", "A skip connection, then a group norm", Neighbours, {"GroupNorm"},
         fuseSkipGroupNorm, {Cuda}, {"group-norm", "channels-last"}, true},
        {"bias-add", "A bias, then a skip connection", Neighbours, {"Add"}, fuseBiasAdd, {Cuda}, {}, true},
    };
    // clang-format on
    return all;
}

Result<std::set<std::string>> chooseFusionRules(std::string_view list) {
    std::set<std::string> chosen;
    for (const std::string_view given : split(list, ',')) {
        const std::string_view name = trimmed(given);
        std::vector<std::string_view> known;
        for (const FusionRule& rule : fusionRules()) {
            if (rule.isListed() && (known.emplace_back(rule.name) == name || name == "all")) {
                chosen.emplace(rule.name);
                for (const std::string_view needed : rule.needs)
                    chosen.emplace(needed);
            }
        }
        if (name != "none" && name != "all" && !chosen.contains(std::string(name)))
            return fail("there is no fusion rule '{}'; the fusions command lists them.{}", printable(name),
                        suggestNear(name, known));
    }
    return chosen;
}

std::set<std::string> allFusionRules() {
    return chooseFusionRules("all").value_or(std::set<std::string>());
}

} // namespace halfscope
