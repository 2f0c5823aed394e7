#pragma once

// The flags of the commands that run a model.

#include "app/cli/console.h"
#include "app/cli/flags.h"
#include "core/accuracy/measure.h"
#include "core/inputs/sample_source.h"
#include "gpu/devices.h"
#include "gpu/job/steps.h"

namespace halfscope::cli {

struct InputFlags {
    std::vector<std::filesystem::path> files;
    RandomInputs random;

    /// Returns the flags, for those that exclude them.
    std::vector<Flag> addTo(Flags& flags);
    [[nodiscard]] Result<SampleSource> load(const ModelPtr& model, Console& console) const;
};

Flag addDims(Flags& flags, DimSizes& dims, const std::string& help);
void addRuntimeFlags(Flags& flags, RuntimeSettings& runtime);
Flag addOptimization(Flags& flags, GraphOptimizationLevel& level);
Flag addErrorLimit(Flags& flags, const std::function<void(double)>& take);
Flag addMeasures(Flags& flags, MeasureRules& rules);
/// Fails if a rule names no output of the models.
Result<> checkMeasures(const MeasureRules& rules, std::span<const ModelPtr> models);

Steps stepsOn(Console& console);

/// As Devices::run(). It says which device `auto` took and why, and passes on what the engine cautions against. From
/// then on a crash is the runtime's.
Result<> runOnDevice(Devices& devices, const Demand& demand, Console& console, const Devices::Work& work);

} // namespace halfscope::cli
