#pragma once

// Each rule looks from the matcher's root, and on a match writes a patch. docs/fusions.md says how to add one.

#include "core/base/text.h"
#include "core/rewrite/fusion/patch_builder.h"

namespace halfscope::rules {

Result<> dropIdle(Matcher& match, PatchBuilder& build);
Result<> foldConstant(Matcher& match, PatchBuilder& build);
Result<> foldReshapeTarget(Matcher& match, PatchBuilder& build);
Result<> makeBoundsScalar(Matcher& match, PatchBuilder& build);
Result<> shareSize(Matcher& match, PatchBuilder& build);
Result<> mergeDuplicate(Matcher& match, PatchBuilder& build);
Result<> foldDequantize(Matcher& match, PatchBuilder& build);

Result<> fuseLayerNorm(Matcher& match, PatchBuilder& build);
Result<> fuseInstanceNorm(Matcher& match, PatchBuilder& build);
Result<> fuseRmsNorm(Matcher& match, PatchBuilder& build);
Result<> fuseSkipLayerNorm(Matcher& match, PatchBuilder& build);
Result<> fuseEmbedLayerNorm(Matcher& match, PatchBuilder& build);
Result<> fuseGroupNorm(Matcher& match, PatchBuilder& build);
Result<> fuseSkipGroupNorm(Matcher& match, PatchBuilder& build);

Result<> fuseGelu(Matcher& match, PatchBuilder& build);
Result<> fuseFastGelu(Matcher& match, PatchBuilder& build);
Result<> fuseQuickGelu(Matcher& match, PatchBuilder& build);
Result<> fuseBiasGelu(Matcher& match, PatchBuilder& build);
Result<> fuseBiasSplitGelu(Matcher& match, PatchBuilder& build);
Result<> fuseBiasAdd(Matcher& match, PatchBuilder& build);

Result<> fuseAttention(Matcher& match, PatchBuilder& build);
Result<> fuseDecoderAttention(Matcher& match, PatchBuilder& build);
Result<> tabulateDistances(Matcher& match, PatchBuilder& build);
Result<> boundMask(Matcher& match, PatchBuilder& build);
Result<> packProjections(Matcher& match, PatchBuilder& build);
Result<> fuseRotary(Matcher& match, PatchBuilder& build);

Result<> foldBatchNorm(Matcher& match, PatchBuilder& build);
Result<> foldFrozenBatchNorm(Matcher& match, PatchBuilder& build);
Result<> useChannelsLast(Matcher& match, PatchBuilder& build);
Result<> sinkTransposes(Matcher& match, PatchBuilder& build);

} // namespace halfscope::rules
