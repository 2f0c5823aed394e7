#pragma once

#include "core/model/model.h"
#include "core/rewrite/fusion/registry.h"

namespace halfscope {

/// A place where a rule applies. Its nodes are the source model's.
struct FusionMatch {
    enum class State : std::uint8_t {
        Applied,
        Absorbed, ///< Applied, and then taken into a later match.
        Skipped,
    };

    const FusionRule* rule = nullptr;
    std::string id; ///< The rule's name, a colon, and the id of the node where it ends.
    std::string op; ///< What it becomes. Empty if nothing is left.
    std::vector<NodeId> nodes;
    State state = State::Applied;
};

struct NearMiss {
    const FusionRule* rule = nullptr;
    NodeId node = none<NodeId>; ///< Where the match stopped.
    std::string reason;
};

struct FusionFindings {
    std::vector<FusionMatch> matches;
    std::vector<NearMiss> nearMisses;
};

} // namespace halfscope
