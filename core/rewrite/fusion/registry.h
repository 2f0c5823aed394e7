#pragma once

#include "core/base/result.h"
#include "core/rewrite/fusion/fusion_options.h"
#include <span>
#include <vector>

namespace halfscope {

class Matcher;
class PatchBuilder;
class Target;

struct FusionRule {
    /// Rules run phase by phase, and within a phase in the registry's order.
    enum class Phase : std::uint8_t {
        CleanUp,
        Kernels,
        /// These cancel the layout that the kernels' patches added. They always run, and are not listed.
        Tidying,
        Neighbours,
    };

    std::string_view name;
    std::string_view summary;
    Phase phase;
    /// The op types that it starts from. None stands for all.
    std::vector<std::string_view> roots;
    Result<> (*apply)(Matcher&, PatchBuilder&) = nullptr;
    /// The runtime's own operator that it makes. Empty if it makes standard ones.
    std::string_view makes;
    /// Whether it can make standard operators in place of that.
    bool hasStandardForm = false;
    /// The rules whose results it builds on. Choosing it chooses those.
    std::vector<std::string_view> needs;
    /// Whether its kernel overflows where the nodes that it replaces would.
    bool sumsInHalf = false;
    /// Whether it only changes an input of another rule's result, which then keeps its place in the list.
    bool amends = false;
    /// Why convert() may take a match back. Empty if all pay.
    std::string_view whyUnpaying;

    [[nodiscard]] bool isListed() const { return phase != Phase::Tidying; }
    [[nodiscard]] bool serves(const Target& target) const;
};

std::span<const FusionRule> fusionRules();

/// "none", "all", or names between commas. It adds what those need, and leaves out each name with a minus in front.
Result<std::set<std::string>> chooseFusionRules(std::string_view list);

/// The names of all listed rules.
std::set<std::string> allFusionRules();

} // namespace halfscope
