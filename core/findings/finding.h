#pragma once

#include "core/findings/depth_profile.h"

namespace halfscope {

/// The one edit of a project that a finding offers.
struct Remedy {
    enum class Kind : std::uint8_t {
        None,
        KeepInFloat32, ///< For the finding's nodes.
        Rescale,
        Fuse,
        DropRules,
    };

    Kind kind = Kind::None;
    bool isOn = false; ///< Whether the project has it already.
    std::set<std::string> fusionRules;
    std::set<Rule> rules;
};

/// One cause of trouble, with all the nodes that it touches in any layer. Its nodes are the source model's.
struct Finding {
    /// From the worst to the mildest.
    enum class Cause : std::uint8_t {
        Runtime,
        NormSquares,
        Stream,
        Overflow,
        KernelSum,
        Weight,
        Mask,
        NotFinite,
        Underflow,
        ExactValue,
        NearLimit,
        Rules,
        Slower,
        Copies,
        Rescaling,
        Fusions,
    };

    /// In the plan that would be exported.
    enum class State : std::uint8_t { Breaks, Kept, Rescaled, Fused, NearLimit, Unmeasured, Slows, Available };

    Cause cause = Cause::Overflow;
    State state = State::Kept;
    /// Tells it from the others, and stays the same while the user edits the plan.
    std::string key;
    std::string title;
    std::string sentence;

    /// Where the trouble is born. For what a large residual stream hands down, that is the maker of its jump.
    NodeId origin = none<NodeId>;
    std::string place; ///< The origin in short, as in "layers.11/mlp".
    std::optional<Jump> jump;
    std::vector<Jump> chain; ///< In flow order. It holds `jump`.
    /// For a risk, where it first shows in flow order.
    NodeId first = none<NodeId>;
    std::string firstPlace;

    std::vector<NodeId> nodes;
    std::size_t keptNodes = 0; ///< Those of the export that stay float32 for it.
    float peak = 0;            ///< Zero unless a magnitude is the trouble.
    /// The share of the estimated time that the kept nodes or the copies take, or that the remedy would save.
    std::optional<double> timeShare;
    Remedy remedy;

    /// "Kept in float32", "Cured by rescaling".
    [[nodiscard]] std::string_view describeState() const;
    /// "180 nodes · 4% of the time".
    [[nodiscard]] std::string describeCost() const;
};

/// As `risks --json` spells them.
std::string_view keyOf(Finding::Cause cause);
std::string_view keyOf(Finding::State state);
std::string_view keyOf(Remedy::Kind kind);

/// `project` with the remedy switched on or off. The finding is one of `conversion`, which may be some edits behind.
Project withRemedy(Project project, const Conversion& conversion, const Finding& finding, bool isOn);

} // namespace halfscope
