#pragma once

#include "core/base/result.h"

#include <filesystem>
#include <span>
#include <vector>

namespace halfscope {

/// What a processor really sustains, which is well below its data sheet.
struct Processor {
    double matrixGflops;
    double halfMatrixGflops;
    double otherGflops;
    double memoryGigabytesPerSecond;
    double launchMicroseconds;

    bool operator==(const Processor&) const = default;
};

/// The two devices and the link between them. docs/placement.md says where the defaults come from.
struct Machine {
    Processor cpu{160, 160, 20, 30, 3};
    Processor gpu{18'000, 55'000, 9'000, 700, 6};
    double linkGigabytesPerSecond = 12;
    double copyMicroseconds = 15;

    struct Field {
        const char* group;
        const char* key;
        double* number;
    };

    /// All numbers, under the names that they have in a file.
    std::vector<Field> fields();

    bool operator==(const Machine&) const = default;
};

/// What the file leaves out keeps its default.
Result<Machine> loadMachine(const std::filesystem::path& path);
Result<> saveMachine(Machine machine, const std::filesystem::path& path);

} // namespace halfscope
