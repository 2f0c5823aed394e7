#pragma once

#include "core/select/pins.h"

#include <filesystem>

namespace halfscope {

enum class PlacementFormat : std::uint8_t { Own, Mlir, OldMlir };

struct LoadedPins {
    PinList pins;
    std::vector<std::string> notices;
};

/// Reads any of the formats. A bad rule is an error that gives its number and line.
Result<LoadedPins> loadPins(const std::filesystem::path& path, const Model& model, const ScopeTree& scopes);

/// Whether the start of a JSON file is that of a placement file.
bool looksLikePlacement(std::string_view start);

/// Returns what the user should know about the file.
Result<std::vector<std::string>> savePins(const PinList& pins, PlacementFormat format, const Model& model,
                                          const ScopeTree& scopes, const std::filesystem::path& path);

} // namespace halfscope
