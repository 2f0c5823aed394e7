#pragma once

#include "tests/gpu_check/workbench.h"

namespace halfscope::gpu_check {

/// What `doctor` says of the machine.
struct Survey {
    std::vector<std::pair<std::string, std::string>> facts;
    /// The devices, as --device names them, for which there is no card.
    Words absent;
    /// Why a device cannot be used. Empty if both can.
    std::string fault;
};

/// A software adapter counts as a card only in a rehearsal.
Result<Survey> surveyMachine(Workbench& bench, bool isRehearsal);

} // namespace halfscope::gpu_check
