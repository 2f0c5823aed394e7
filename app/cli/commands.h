#pragma once

#include "app/cli/arguments.h"
#include "app/cli/console.h"
#include "core/precision/plan.h"
#include "core/ranges/range_table.h"

namespace halfscope::cli {

Result<> runInfo(const Arguments& arguments, Console& console);
Result<> runSample(const Arguments& arguments, Console& console);
Result<> runProfile(const Arguments& arguments, Console& console);
Result<> runMerge(const Arguments& arguments, Console& console);
Result<> runRanges(const Arguments& arguments, Console& console);
Result<> runRisks(const Arguments& arguments, Console& console);
Result<> runConvert(const Arguments& arguments, Console& console);
Result<> runScript(const Arguments& arguments, Console& console);
Result<> runVerify(const Arguments& arguments, Console& console);
Result<> runTune(const Arguments& arguments, Console& console);
Result<> runTime(const Arguments& arguments, Console& console);
Result<> runPlace(const Arguments& arguments, Console& console);
Result<> runFusions(const Arguments& arguments, Console& console);
Result<> runDoctor(const Arguments& arguments, Console& console);

} // namespace halfscope::cli
