#include "core/rewrite/fusion/registry.h"

#include "core/rewrite/fusion/rules/rules.h"

namespace halfscope {

namespace {

using enum FusionRule::Phase;
using namespace rules;

const std::vector<std::string_view> idle{"Identity", "Cast",    "Dropout", "Concat",  "Mul",       "Div",   "Transpose",
                                         "Expand",   "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Where", "Slice"};
const std::vector<std::string_view> repeated{"Shape",  "Gather", "Unsqueeze", "Concat",    "Slice", "Reshape",
                                             "Expand", "Cast",   "Range",     "Transpose", "Where", "Add",
                                             "Sub",    "Mul",    "Mod",       "Pad"};

constexpr std::string_view staysFull = "the attention must stay float32, so this would gain nothing";

// clang-format off
const std::vector<FusionRule> allRules{
    {.name = "dead", .summary = "Nodes and weights that nothing reads", .phase = CleanUp},
    {.name = "constants", .summary = "Work on constants and known sizes", .phase = CleanUp, .apply = foldConstant,
     .needs = {"scalars"}},
    {.name = "scalars", .summary = "Bounds of a Range that should be scalars", .phase = CleanUp, .roots = {"Range"},
     .apply = makeBoundsScalar},
    {.name = "shapes", .summary = "Reshape targets that can be constant", .phase = CleanUp, .roots = {"Reshape"},
     .apply = foldReshapeTarget},
    {.name = "idle", .summary = "Nodes that change nothing", .phase = CleanUp, .roots = idle, .apply = dropIdle},
    {.name = "sizes", .summary = "Sizes that an earlier tensor has too", .phase = CleanUp, .roots = {"Gather"},
     .apply = shareSize, .needs = {"duplicates"}},
    {.name = "duplicates", .summary = "Nodes that repeat another", .phase = CleanUp, .roots = repeated,
     .apply = mergeDuplicate},
    {.name = "dequantize", .summary = "DequantizeLinear of constants", .phase = CleanUp, .roots = {"DequantizeLinear"},
     .apply = foldDequantize},

    {.name = "conv-batch-norm", .summary = "BatchNormalization, folded into its Conv", .phase = Kernels,
     .roots = {"BatchNormalization"}, .apply = foldBatchNorm},
    {.name = "frozen-batch-norm", .summary = "A factor and an offset, folded into their Conv", .phase = Kernels,
     .roots = {"Add"}, .apply = foldFrozenBatchNorm},
    {.name = "distances", .summary = "A relative position bias, as one table", .phase = Kernels, .roots = {"Gather"},
     .apply = tabulateDistances},
    {.name = "instance-norm", .summary = "An instance norm that is spelled out", .phase = Kernels, .roots = {"Sqrt"},
     .apply = fuseInstanceNorm},
    {.name = "layer-norm", .summary = "A layer norm that is spelled out", .phase = Kernels, .roots = {"Sqrt"},
     .apply = fuseLayerNorm},
    {.name = "rms-norm", .summary = "An RMS norm that is spelled out", .phase = Kernels, .roots = {"Sqrt"},
     .apply = fuseRmsNorm},
    {.name = "group-norm", .summary = "A group norm, with its SiLU", .phase = Kernels,
     .roots = {"InstanceNormalization", "GroupNormalization"}, .apply = fuseGroupNorm, .makes = "GroupNorm",
     .hasStandardForm = true},
    {.name = "gelu", .summary = "Gelu with erf", .phase = Kernels, .roots = {"Erf"}, .apply = fuseGelu,
     .makes = "Gelu", .hasStandardForm = true},
    {.name = "fast-gelu", .summary = "Gelu with tanh", .phase = Kernels, .roots = {"Tanh"}, .apply = fuseFastGelu,
     .makes = "FastGelu", .hasStandardForm = true},
    {.name = "quick-gelu", .summary = "x times the sigmoid of a multiple of x", .phase = Kernels, .roots = {"Sigmoid"},
     .apply = fuseQuickGelu, .makes = "QuickGelu", .hasStandardForm = true},
    {.name = "rotary", .summary = "Rotary position embedding", .phase = Kernels, .roots = {"Neg"}, .apply = fuseRotary,
     .makes = "RotaryEmbedding", .hasStandardForm = true},
    {.name = "decoder-attention", .summary = "Attention with a cache or shared heads inside", .phase = Kernels,
     .roots = {"Softmax"}, .apply = fuseDecoderAttention, .makes = "MultiHeadAttention", .hasStandardForm = true,
     .needs = {"attention"}, .sumsInHalf = true},
    {.name = "attention", .summary = "Attention, with masks and biases", .phase = Kernels, .roots = {"Softmax"},
     .apply = fuseAttention, .makes = "MultiHeadAttention", .hasStandardForm = true, .sumsInHalf = true},
    {.name = "channels-last", .summary = "Conv with the channels last", .phase = Kernels, .roots = {"Conv"},
     .apply = useChannelsLast, .makes = "NhwcConv",
     .whyUnpaying = "it would take more Transposes than it saves"},

    {.name = "idle", .phase = Tidying, .roots = idle, .apply = dropIdle},
    {.name = "transposes", .phase = Tidying, .apply = sinkTransposes, .makes = "NhwcConv", .sumsInHalf = true},
    {.name = "sizes", .phase = Tidying, .roots = {"Gather"}, .apply = shareSize},
    {.name = "duplicates", .phase = Tidying, .roots = repeated, .apply = mergeDuplicate},

    {.name = "masks", .summary = "An attention's mask, in a form that float16 holds", .phase = Neighbours,
     .roots = {"MultiHeadAttention", "Attention", "Where"}, .apply = boundMask, .needs = {"attention"},
     .sumsInHalf = true, .amends = true, .whyUnpaying = staysFull},
    {.name = "packed-attention", .summary = "One product for queries, keys and values", .phase = Neighbours,
     .roots = {"MultiHeadAttention"}, .apply = packProjections, .makes = "Attention", .needs = {"attention"},
     .sumsInHalf = true, .whyUnpaying = staysFull},
    {.name = "embed-layer-norm", .summary = "Embeddings, summed and normalized", .phase = Neighbours,
     .roots = {"LayerNormalization"}, .apply = fuseEmbedLayerNorm, .makes = "EmbedLayerNormalization",
     .needs = {"layer-norm"}, .sumsInHalf = true},
    {.name = "bias-split-gelu", .summary = "A bias, then one half gated by the other", .phase = Neighbours,
     .roots = {"Gelu"}, .apply = fuseBiasSplitGelu, .makes = "BiasSplitGelu", .needs = {"gelu"}},
    {.name = "bias-gelu", .summary = "A bias, then Gelu", .phase = Neighbours, .roots = {"Gelu", "FastGelu"},
     .apply = fuseBiasGelu, .makes = "BiasGelu", .needs = {"gelu", "fast-gelu"}},
    {.name = "skip-layer-norm", .summary = "A skip connection, then a layer or RMS norm", .phase = Neighbours,
     .roots = {"LayerNormalization", "SimplifiedLayerNormalization", "RMSNormalization"}, .apply = fuseSkipLayerNorm,
     .makes = "SkipLayerNormalization", .needs = {"layer-norm", "rms-norm"}, .sumsInHalf = true,
     .whyUnpaying = "its kernel's sum of squares would keep it in float32"},
    {.name = "skip-group-norm", .summary = "A skip connection, then a group norm", .phase = Neighbours,
     .roots = {"GroupNorm"}, .apply = fuseSkipGroupNorm, .makes = "SkipGroupNorm",
     .needs = {"group-norm", "channels-last"}, .sumsInHalf = true},
    {.name = "bias-add", .summary = "A bias, then a skip connection", .phase = Neighbours, .roots = {"Add"},
     .apply = fuseBiasAdd, .makes = "BiasAdd", .sumsInHalf = true},
};
// clang-format on

} // namespace

bool FusionRule::serves(const Target& target) const {
    if (makes.empty())
        return true;
    return target.kernels ? target.offers(makes) : hasStandardForm;
}

std::span<const FusionRule> fusionRules() {
    return allRules;
}

Result<std::set<std::string>> chooseFusionRules(std::string_view list) {
    std::vector<std::string_view> known;
    for (const FusionRule& rule : fusionRules())
        if (rule.isListed())
            known.push_back(rule.name);
    std::set<std::string> chosen;
    std::set<std::string> excluded;
    for (const std::string_view given : split(list, ',')) {
        const bool excludes = trimmed(given).starts_with('-');
        const std::string_view name = trimmed(given).substr(excludes ? 1 : 0);
        if (std::ranges::count(known, name) == 0 && (excludes || (name != "none" && name != "all")))
            return fail("there is no fusion rule '{}'; the fusions command lists them.{}", printable(name),
                        suggestNear(name, known));
        if (excludes) {
            excluded.emplace(name);
            continue;
        }
        for (const FusionRule& rule : fusionRules()) {
            if (rule.isListed() && (rule.name == name || name == "all")) {
                chosen.emplace(rule.name);
                for (const std::string_view needed : rule.needs)
                    chosen.emplace(needed);
            }
        }
    }
    if (chosen.empty() && !excluded.empty())
        return fail("'{}' only leaves rules out; write all,{}", printable(list), printable(list));
    std::erase_if(chosen, [&](const std::string& name) { return excluded.contains(name); });
    return chosen;
}

std::set<std::string> allFusionRules() {
    return chooseFusionRules("all").value_or(std::set<std::string>());
}

} // namespace halfscope
