#pragma once

// The folders in which the window keeps what the user has not saved.

#include <filesystem>

namespace halfscope::ui {

/// It is made if it is missing.
std::filesystem::path ownFolder(const char* name);
std::filesystem::path freshPathIn(const char* folder, std::string_view extension);

inline std::filesystem::path newProfilePath() {
    return freshPathIn("profiles", ".profile");
}

} // namespace halfscope::ui
