#pragma once

#include "ui/document/document.h"
#include <QComboBox>

namespace halfscope::ui {

/// The precision to convert to.
class FormatBox final : public QComboBox {
public:
    FormatBox() {
        setAccessibleName("Convert to");
        setToolTip("The precision to convert to. Float32 narrows nothing.");
        addItems({"float16", "bfloat16", "float32"}); // In the order of Format.
    }

    void showFor(const Document& document) { setCurrentIndex(static_cast<int>(document.project().options.format)); }
    [[nodiscard]] Format chosen() const { return static_cast<Format>(currentIndex()); }
};

} // namespace halfscope::ui
