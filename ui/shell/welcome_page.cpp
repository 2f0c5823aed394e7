#include "ui/shell/welcome_page.h"

#include "ui/widgets/controls.h"
#include "ui/widgets/flat_style.h"
#include "ui/widgets/theme.h"

namespace halfscope::ui {

WelcomePage::WelcomePage() {
    setAccessibleName("Welcome");
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/icons/halfscope.svg").pixmap(QSize(72, 72), devicePixelRatio()));
    auto* title = new QLabel("Drop an ONNX model here");
    title->setFont(fontOf(TypeSize::Title, QFont::DemiBold));
    QLabel* pitch = makeNote("See its graph, find what overflows in float16, and export a model that works.\nA "
                             "pipeline's folder or a project opens too.");
    QLabel* sample = makeHint("The sample is a small UNet that overflows.");

    m_recent->setAccessibleName("Recent files");
    m_recent->setFrameShape(QFrame::NoFrame);
    m_recent->setTextElideMode(Qt::ElideLeft);
    m_recent->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_recent->setCursor(Qt::PointingHandCursor);
    m_recent->setMaximumHeight(8 * rowHeight);
    m_recent->setMinimumHeight(rowHeight);
    // No loop over the signals: in a constant list, MinGW stores addresses that Qt's DLL does not recognize.
    const auto openItem = [this](const QListWidgetItem* item) { emit openRequested(item->text()); };
    connect(m_recent, &QListWidget::itemClicked, this, openItem);
    connect(m_recent, &QListWidget::itemActivated, this, openItem);

    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    QPushButton* open = makeButton("Open a Model…", this, [this] { emit browseRequested(); });
    open->setProperty(FlatStyle::primaryProperty, true);
    buttons->addWidget(open);
    buttons->addWidget(makeButton("Try the Sample", this, [this] { emit sampleRequested(); }));
    buttons->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(48, 16, 48, 16);
    layout->setSpacing(2 * gridStep);
    layout->addStretch();
    for (QLabel* label : {logo, title, pitch})
        layout->addWidget(label);
    layout->addLayout(buttons);
    layout->addWidget(sample);
    layout->addWidget(m_recent);
    layout->addStretch();
    for (QLabel* label : {logo, title, pitch, sample})
        label->setAlignment(Qt::AlignCenter);
}

void WelcomePage::setRecentFiles(const QStringList& paths) {
    m_recent->clear();
    m_recent->addItems(paths);
    for (int row = 0; row < m_recent->count(); ++row)
        m_recent->item(row)->setTextAlignment(Qt::AlignCenter);
    m_recent->setVisible(!paths.empty());
}

} // namespace halfscope::ui
