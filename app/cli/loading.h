#pragma once

// What several commands make of their arguments.

#include "app/cli/arguments.h"
#include "app/cli/console.h"
#include "core/base/scratch_folder.h"
#include "core/fusion/planned.h"
#include "core/precision/plan.h"
#include "core/ranges/range_table.h"

namespace halfscope::cli {

/// Loads the model, and plans as the flags say.
Result<Planned> loadPlan(const Arguments& arguments, Console& console);

/// The flags, with the files that they name. Later files beat earlier ones, and flags beat files.
Result<PlanOptions> loadOptions(const Subject& subject, const Arguments& arguments, Console& console);

/// The ranges of `--profile`, or those known without one.
Result<RangeTable> loadRanges(const Model& model, const Arguments& arguments, Console& console);

Result<SampleSource> loadSamples(const ModelPtr& model, const Arguments& arguments);

/// As Devices::run(). It says which device `auto` took and why, and passes on what the engine cautions against. From
/// then on a crash is the runtime's.
Result<> runOnDevice(Devices& devices, const Demand& demand, Console& console, const Devices::Work& work);

/// Exports into `folder`, in place of the last such export, and opens the result.
Result<ModelPtr> exportForTrial(const PlanPtr& plan, const RangeTable& ranges, const ScratchFolder& folder,
                                const JobContext& job);

/// Fails at once, not after the work, if `output` is one of the files being read or cannot be written.
/// An empty path passes.
Result<> checkOutput(const Model& model, const Arguments& arguments, const std::filesystem::path& output);

} // namespace halfscope::cli
