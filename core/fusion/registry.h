#pragma once

#include "core/base/result.h"
#include "core/precision/fusion_options.h"
#include <span>
#include <vector>

namespace halfscope {

class Matcher;
class PatchBuilder;

struct FusionRule {
    /// Rules run stage by stage, and within a stage in the registry's order.
    enum class Stage : std::uint8_t {
        CleanUp,
        Kernels,
        /// These cancel the layout that the kernels' patches added. They always run, and are not listed.
        Tidying,
        Neighbours,
    };

    std::string_view name;
    std::string_view summary;
    Stage stage;
    /// The op types that it starts from. None stands for all.
    std::vector<std::string_view> roots;
    Result<> (*apply)(Matcher&, PatchBuilder&);
    std::vector<FusionTarget> targets{FusionTarget::Cuda, FusionTarget::Cpu, FusionTarget::Onnx};
    /// The rules whose results it builds on. Choosing it chooses those.
    std::vector<std::string_view> needs;
    /// Whether its kernel overflows where the nodes that it replaces would.
    bool sumsInHalf = false;

    [[nodiscard]] bool isListed() const { return stage != Stage::Tidying; }
    [[nodiscard]] bool serves(FusionTarget target) const;
};

std::span<const FusionRule> fusionRules();

/// "none", "all", or names between commas. It adds what those need.
Result<std::set<std::string>> chooseFusionRules(std::string_view list);

/// The names of all listed rules.
std::set<std::string> allFusionRules();

} // namespace halfscope
