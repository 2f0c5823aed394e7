#include "ui/document/own_folders.h"

#include "ui/widgets/qt_text.h"

#include <QStandardPaths>
#include <QUuid>

namespace halfscope::ui {

std::filesystem::path ownFolder(const char* name) {
    std::error_code ignored;
    std::filesystem::path folder =
        toPath(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)) / name;
    std::filesystem::create_directories(folder, ignored);
    return folder;
}

std::filesystem::path freshPathIn(const char* folder, std::string_view extension) {
    return ownFolder(folder) / toPath(QUuid::createUuid().toString(QUuid::Id128) + toQt(extension));
}

} // namespace halfscope::ui
