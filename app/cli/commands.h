#pragma once

#include "app/cli/console.h"

namespace halfscope::cli {

Result<> runInfo(const Arguments& arguments, Console& console);
Result<> runSample(const Arguments& arguments, Console& console);

Result<> runProfile(const Arguments& arguments, Console& console);
Result<> runRanges(const Arguments& arguments, Console& console);

Result<> runRisks(const Arguments& arguments, Console& console);
Result<> runConvert(const Arguments& arguments, Console& console);
Result<> runScript(const Arguments& arguments, Console& console);

Result<> runPlace(const Arguments& arguments, Console& console);

struct Planned {
    PlanPtr plan;
    RangeTable ranges;
};

/// Loads the model, and plans as the flags say.
Result<Planned> loadPlan(const Arguments& arguments, Console& console);

/// The ranges of `--profile`, or those known without one.
Result<RangeTable> loadRanges(const Model& model, const Arguments& arguments, Console& console);

/// Fails at once, not after the work, if `--output` is one of the files being read or cannot be written.
Result<> checkOutput(const Model& model, const Arguments& arguments);

} // namespace halfscope::cli
