#pragma once

#include "ui/graph/look.h"

namespace halfscope::ui {

/// Writes `area` of the scene as SVG if the path ends in .svg, else as PNG. A large PNG is scaled down to fit memory.
Result<> savePicture(const Look& look, const QRectF& area, const std::filesystem::path& path);

Result<> savePng(const QImage& image, const std::filesystem::path& path);

} // namespace halfscope::ui
