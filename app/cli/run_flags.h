#pragma once

// The flags of the commands that run a model.

#include "app/cli/console.h"
#include "app/cli/flags.h"
#include "core/inputs/sample_source.h"
#include "gpu/devices.h"

namespace halfscope::cli {

struct InputFlags {
    std::vector<std::filesystem::path> files;
    RandomInputs random;

    void addTo(Flags& flags);
    [[nodiscard]] Result<SampleSource> load(const ModelPtr& model, Console& console) const;
};

Flag addDims(Flags& flags, DimSizes& dims, const std::string& help);
void addRuntimeFlags(Flags& flags, RuntimeSettings& runtime);
Flag addOptimization(Flags& flags, GraphOptimizationLevel& level);
Flag addErrorLimit(Flags& flags, double& limit);

/// As Devices::run(). It says which device `auto` took and why, and passes on what the engine cautions against. From
/// then on a crash is the runtime's.
Result<> runOnDevice(Devices& devices, const Demand& demand, Console& console, const Devices::Work& work);

} // namespace halfscope::cli
