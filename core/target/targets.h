#pragma once

// What Target::named() makes. Each is in a file of its own.

#include "core/target/target.h"

namespace halfscope {

std::unique_ptr<Target> makeCudaTarget(const Release& release);
std::unique_ptr<Target> makeWebGpuTarget(const Release& release);
std::unique_ptr<Target> makeCpuTarget(const Release& release);
std::unique_ptr<Target> makeOnnxTarget(const Release& release);

} // namespace halfscope
