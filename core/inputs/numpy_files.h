#pragma once

#include "core/model/array.h"

#include <filesystem>
#include <functional>
#include <string_view>

namespace halfscope {

/// Reads the bytes of a .npy file, in either byte order and either memory order. Pickled objects are refused.
Result<Array> parseNpy(std::string_view bytes);

/// Reads what numpy's savez() or savez_compressed() wrote. Arrays whose names `isWanted` rejects come back empty.
Result<Sample> readNpz(const std::filesystem::path& path, const std::function<bool(const std::string&)>& isWanted);

} // namespace halfscope
