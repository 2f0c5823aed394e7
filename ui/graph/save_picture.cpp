#include "ui/graph/save_picture.h"

#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "ui/graph/scene_painter.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

#include <cmath>

namespace halfscope::ui {
namespace {

constexpr double sharpScale = 2;
constexpr double mostPixels = 32e6;
constexpr double longestSide = 30'000;

void paintOn(QPaintDevice& device, const Look& look, const QRectF& area, double scale) {
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.translate(-area.topLeft());
    painter.fillRect(area, look.theme.canvas);
    paintScene(painter, look, area, std::min(scale, 1.0));
}

Result<> save(const QBuffer& buffer, const std::filesystem::path& path) {
    return writeWholeFile(path, std::string_view(buffer.data().constData(), buffer.data().size()));
}

} // namespace

Result<> savePng(const QImage& image, const std::filesystem::path& path) {
    // Qt turns this into a light compression, which is far quicker and hardly larger for flat colours.
    constexpr int quality = 85;
    QBuffer buffer;
    if (!image.save(&buffer, "PNG", quality))
        return fail("cannot encode the picture");
    return save(buffer, path);
}

Result<> savePicture(const Look& look, const QRectF& area, const std::filesystem::path& path) {
    if (lowerCase(path.extension().string()) == ".svg") {
        QBuffer buffer;
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setSize(area.size().toSize());
        svg.setViewBox(QRectF({}, area.size()));
        paintOn(svg, look, area, 1);
        return save(buffer, path);
    }
    const double scale = std::min({sharpScale, std::sqrt(mostPixels / (area.width() * area.height())),
                                   longestSide / std::max(area.width(), area.height())});
    QImage image((area.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    paintOn(image, look, area, scale);
    return savePng(image, path);
}

} // namespace halfscope::ui
