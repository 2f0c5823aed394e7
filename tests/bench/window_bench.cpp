// Times the real window on a model, and prints milliseconds as JSON. bench.py runs it.

#include "tests/ui/window_driver.h"
#include "ui/panels/search_panel.h"

#include <QElapsedTimer>
#include <QJsonDocument>
#include <QJsonObject>

#include <cmath>
#include <iostream>

using namespace halfscope;
using namespace halfscope::test;

namespace {

double millisecondsOf(const std::function<void()>& work) {
    QElapsedTimer timer;
    timer.start();
    work();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

double percentile95(std::vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() * 95 / 100];
}

class PaintCounter final : public QObject {
public:
    int count = 0;

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        count += event->type() == QEvent::Paint ? 1 : 0;
        return false;
    }
};

/// Travels down the whole graph, zooming from far out to close up and back, with a new zoom on every frame.
double timeFrames(ui::GraphView& view) {
    constexpr int frames = 600;
    const ui::Scene& scene = *view.scene();
    const Model& model = view.document().model();
    std::vector<double> times;
    times.reserve(frames);
    PaintCounter paints;
    view.installEventFilter(&paints);
    for (int frame = 0; frame < frames; ++frame) {
        const NodeId node{static_cast<std::uint32_t>(model.nodes.size() * frame / frames)};
        const double zoom = std::pow(10, -0.85 + (1.15 * std::sin(frame * 0.05)));
        times.push_back(millisecondsOf([&] {
            view.zoomBy(zoom / view.camera().zoom, view.rect().center());
            view.centreOn(scene.boxes[scene.outline->itemOf[node]].rect.center());
            QCoreApplication::processEvents();
        }));
    }
    const bool isAllShown =
        std::ranges::none_of(scene.boxes, [](const ui::Scene::Box& box) { return box.rect.isNull(); });
    if (paints.count < frames || !isAllShown || scene.hasFallback || view.size() != QSize(1600, 1000))
        throw std::runtime_error("the frames were not drawn as intended");
    return percentile95(times);
}

/// In ascending order, like the next.
std::vector<double> timeKeystrokes(const WindowDriver& driver) {
    driver.type(QKeySequence::Find);
    bool isDone = false;
    auto& panel = driver.find<ui::SearchPanel>("Search");
    const QObject listener;
    QObject::connect(&panel, &ui::SearchPanel::searched, &listener, [&] { isDone = true; });
    std::vector<double> times;
    for (const char letter : std::string_view("transformer_blocks.1/attn")) {
        times.push_back(millisecondsOf([&] {
            isDone = false;
            QTest::keyClick(QApplication::focusWidget(), letter);
            WindowDriver::waitUntil([&] { return isDone; }, "the results");
            QCoreApplication::processEvents();
        }));
    }
    std::ranges::sort(times);
    return times;
}

std::vector<double> timeToggles(const WindowDriver& driver) {
    const Model& model = driver.document().model();
    std::vector<double> times;
    for (const NodeId node : model.nodes.ids() | std::views::filter([&](NodeId id) {
                                 return model.nodes[id].is("Softmax");
                             }) | std::views::take(20)) {
        driver.document().selection().selectNodes({node});
        driver.settle();
        times.push_back(millisecondsOf([&] { driver.type(Qt::Key_B); }));
        if (!driver.document().plan().nodes[node].isBlocked())
            throw std::runtime_error("the toggle had no effect");
    }
    std::ranges::sort(times);
    return times;
}

} // namespace

int main(int count, char** values) try {
    const QApplication application(count, values);
    const WindowDriver driver(false);
    driver.drop({ui::toPath(QApplication::arguments().value(1))});
    driver.window().resize(driver.window().size() + QSize(1600, 1000) - driver.view().size());
    driver.settle();
    driver.window().resize(driver.window().size() + QSize(1600, 1000) - driver.view().size());
    driver.settle();
    QJsonObject times;
    times["expand_all"] = millisecondsOf([&] { driver.choose("Expand All"); });
    times["frame"] = timeFrames(driver.view());
    for (const auto& [name, each] :
         {std::pair(QString("toggle"), timeToggles(driver)), std::pair(QString("keystroke"), timeKeystrokes(driver))}) {
        times[name] = each.back();
        times["median_" + name] = each[each.size() / 2];
    }
    std::cout << QJsonDocument(times).toJson().toStdString();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
