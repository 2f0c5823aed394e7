// Stands in for ONNX Runtime, and notes whether telemetry was off at the moment when it was loaded.

#include <cstdlib>
#include <fstream>

namespace {

[[maybe_unused]] const bool hasNoted = [] {
    const char* setting = std::getenv("ORT_DISABLE_TELEMETRY");
    std::ofstream(std::getenv("HALFSCOPE_DOUBLE_LOG")) << (setting ? setting : "unset");
    return true;
}();

} // namespace
