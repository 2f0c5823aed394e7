#include "core/base/staged_file.h"
#include "tests/ui/window_driver.h"

#include "core/convert/project.h"
#include <QDockWidget>
#include <QListWidget>
#include <QMessageBox>
#include <QStandardPaths>
#include <QXmlStreamReader>

using namespace halfscope;
using namespace halfscope::test;
using namespace halfscope::ui;
namespace fs = std::filesystem;

namespace {

constexpr const char* small = R"(g (float[2] x) => (float[2] y) { ["<a&b>"] h = Abs(x) [second] y = Neg(h) })";

void answer(const WindowDriver& driver, QMessageBox::StandardButton button) {
    driver.onDialog([button](QDialog& dialog) { qobject_cast<QMessageBox*>(&dialog)->button(button)->click(); });
}

void blockFirstConv(const WindowDriver& driver) {
    driver.document().selection().selectNodes({driver.node("/conv_in/Conv")});
    driver.type(Qt::Key_B);
}

int snapshot(const QStringList& arguments) {
    return QProcess::execute(helperProgram("halfscope"), arguments);
}

} // namespace

class FilesTest final : public QObject {
    Q_OBJECT

private slots:
    void fileOpenOpensAndRemembers() {
        WindowDriver driver;
        driver.onFileDialog(driver.scratch().write(small, "small.onnx"));
        driver.choose("Open…");
        QCOMPARE(driver.page().title(), "small.onnx");
        driver.restart();
        auto& recent = driver.find<QListWidget>("Recent files");
        QTest::mouseClick(recent.viewport(), Qt::LeftButton, {}, recent.visualItemRect(recent.item(0)).center());
        driver.settle();
        QCOMPARE(driver.document().model().nodes.size(), 2U);
    }

    void whatCannotOpenGivesANotice_data() {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("cause");
        QTest::newRow("empty") << QByteArray() << "it is empty";
        QTest::newRow("pointer") << QByteArray("version https://git-lfs.github.com/spec/v1\n") << "git lfs pull";
        QTest::newRow("page") << QByteArray("<!DOCTYPE html><html>") << "a web page";
        QTest::newRow("checkpoint") << QByteArray("PK\x03\x04 weights") << "zip archive";
        QTest::newRow("cut") << QByteArray("\x08\x08\x3a\x7f\x0a") << "cut short";
    }

    void whatCannotOpenGivesANotice() {
        QFETCH(const QByteArray, bytes);
        QFETCH(const QString, cause);
        const WindowDriver driver;
        must(writeWholeFile(driver.scratch().path("bad.onnx"), bytes.toStdString()));
        driver.drop({driver.scratch().path("bad.onnx")});
        QVERIFY2(driver.notices().contains("bad.onnx") && driver.notices().contains(cause),
                 qPrintable(driver.notices()));
        QVERIFY(!driver.window().workspace().current());
    }

    void aBrokenGraphIsShownButNotExported() {
        const WindowDriver driver;
        const fs::path model = driver.scratch().write("g (float[2] x) => (float[2] y) { a = Add(x, y) y = Relu(a) }");
        const fs::path project = driver.scratch().path("fused.halfscope");
        must(saveProject({.model = model, .fusion = {{"dead"}}}, project));
        driver.drop({project});
        QVERIFY(driver.view().scene() && driver.notices().contains("part of a cycle"));
        QVERIFY(driver.notices().contains("without its fusions"));
        driver.choose("Export");
        driver.press("Export Model");
        QTRY_VERIFY(driver.document().exportRun().outcome().contains("Nothing was written"));
    }

    void aNewerFileIsRefusedAndTheWorkStays() {
        const WindowDriver driver;
        driver.openSample();
        blockFirstConv(driver);
        for (const char* kind : {"profile", "project"}) {
            const fs::path path =
                driver.scratch().path(kind == std::string("profile") ? "new.profile" : "new.halfscope");
            must(writeWholeFile(path, std::format(R"({{"format": "halfscope-{}", "version": 99}})", kind)));
            driver.drop({path});
            QVERIFY(driver.notices().contains(pathToQt(path.filename())) && driver.notices().contains("upgrade"));
        }
        QVERIFY(driver.isBlocked("/conv_in/Conv"));
    }

    void aModelWithoutItsDataIsShown() {
        const WindowDriver driver;
        driver.drop({skeleton("tiny_bert")});
        QVERIFY(driver.view().scene() && driver.notices().contains("'tiny_bert.onnx.data' is missing"));
    }

    void aPipelinesFolderOpensInTabs() {
        const WindowDriver driver;
        for (const char* part : {"text_encoder", "unet", "vae"})
            driver.scratch().write(small, std::format("pipeline/{}/model.onnx", part));
        driver.onDialog([](QDialog& dialog) {
            dialog.findChild<QListWidget*>()->item(2)->setCheckState(Qt::Unchecked);
            dialog.accept();
        });
        driver.drop({driver.scratch().path("pipeline")});
        const std::vector<DocumentPage*> pages = driver.window().workspace().pages();
        QVERIFY(pages.size() == 2 && pages[0]->title() == "text_encoder/model.onnx" && &driver.page() == pages[1]);

        driver.document().selection().selectNodes({driver.node("second")});
        driver.type(Qt::Key_B);
        driver.find<QTabWidget>("Open models").setCurrentIndex(0);
        QVERIFY(!driver.isBlocked("second") && driver.find<QLabel>("Totals").text().contains("0 nodes blocked"));
    }

    void profilesListsAndSamplesCanBeDropped() {
        const WindowDriver driver;
        driver.drop(
            {testData("format-1/model.json"), testData("format-1/model.profile"), testData("format-1/model.onnx")});
        QVERIFY(driver.document().source().ranges->run && driver.isBlocked("Relu@a"));
        const fs::path dropped = driver.document().project().profile;
        driver.drop({testData("format-1/sample.npz")});
        driver.runProfile();
        QVERIFY(driver.document().project().profile != dropped &&
                !driver.document().source().ranges->run->hasRandomInputs);
    }

    void unsavedWorkPromptsAndAProjectRestoresIt() {
        const WindowDriver driver;
        driver.openSample();
        driver.runProfile();
        blockFirstConv(driver);
        answer(driver, QMessageBox::Cancel);
        QVERIFY(!driver.window().close());

        driver.onFileDialog(driver.scratch().path("work"));
        driver.choose("Save Project");
        QVERIFY(!driver.window().isWindowModified() && fs::exists(driver.scratch().path("work.profile")));
        driver.choose("Close");
        driver.drop({driver.scratch().path("work.halfscope")});
        QVERIFY(driver.isBlocked("/conv_in/Conv") && driver.isBlocked("/mid_block/attention/MatMul") &&
                !driver.document().isModified());
    }

    void unsavedWorkSurvivesACrash() {
        WindowDriver driver;
        driver.openSample();
        blockFirstConv(driver);
        const QDir folder(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/recovery");
        QTRY_COMPARE(folder.entryList({"*.halfscope"}).size(), 1);
        QVERIFY(Autosave::orphans().empty());
        // A crash leaves the copy with no owner.
        QFile::copy(folder.filePath(folder.entryList({"*.halfscope"}).front()), folder.filePath("left.halfscope"));
        driver.restart();
        driver.window().workspace().offerRecovery();
        driver.press("Restore");
        driver.settle();
        QVERIFY(driver.isBlocked("/conv_in/Conv") && driver.document().isModified());
    }

    void aModelThatChangesOnDiskIsOfferedForReload() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(small)});
        driver.document().selection().selectNodes({NodeId{0}, NodeId{1}});
        driver.type(Qt::Key_B);
        driver.scratch().write("g (float[2] x) => (float[2] y) { [second] y = Neg(x) }");
        QTRY_VERIFY(driver.notices().contains("changed on disk"));
        driver.press("Reload");
        driver.settle();
        QVERIFY(driver.document().model().nodes.size() == 1 && driver.isBlocked("second") &&
                driver.notices().contains("1 of its 2 rules"));
    }

    void openingAChangedModelAgainReloadsIt() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(small)});
        driver.drop({driver.scratch().write("g (float[2] x) => (float[2] y) { y = Neg(x) }")});
        QVERIFY(driver.window().workspace().pages().size() == 1 && driver.document().model().nodes.size() == 1);
    }

    void aTabClosesWhileAThresholdIsBeingTyped() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(small)});
        driver.choose("Block list");
        QTest::keyClicks(&driver.find<QWidget>("Threshold"), "12");
        driver.choose("Close");
        QVERIFY(!driver.window().workspace().current());
    }

    void theViewAndTheScriptAreExported() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(small)});
        for (const std::string name : {"view.png", "view.svg", "convert.py"}) {
            driver.onFileDialog(driver.scratch().path(name));
            driver.choose(name.ends_with(".py") ? "Export Script or List…" : "Export Picture…");
            QTRY_VERIFY(fs::exists(driver.scratch().path(name)));
        }
        QCOMPARE(QImage(pathToQt(driver.scratch().path("view.png"))).size(),
                 (driver.view().scene()->bounds().size() * 2).toSize());
        QVERIFY(must(readWholeFile(driver.scratch().path("convert.py"))).find("convert_float_to_float16") !=
                std::string::npos);
        QXmlStreamReader svg(toQt(must(readWholeFile(driver.scratch().path("view.svg")))));
        svg.readNextStartElement();
        QVERIFY(svg.readElementText(QXmlStreamReader::IncludeChildElements).contains("<a&b>") && !svg.hasError());
    }

    void theDocksAreRemembered() {
        WindowDriver driver;
        driver.window().findChild<QDockWidget*>("Inspector")->close();
        driver.window().close();
        driver.restart();
        driver.window().restoreLayout();
        QVERIFY(driver.window().findChild<QDockWidget*>("Inspector")->isHidden());
        driver.choose("Reset Layout");
        QVERIFY(driver.window().findChild<QDockWidget*>("Inspector")->isVisible());
    }

    void theProgramSavesASnapshot() {
        const Scratch scratch;
        const QString model = pathToQt(scratch.write(small));
        const QString picture = pathToQt(scratch.path("window.png"));
        QCOMPARE(snapshot({model, "--snapshot", picture, "--reveal=third"}), 1);
        QCOMPARE(snapshot({model, "--snapshot", picture, "--size=big"}), 2);
        QCOMPARE(snapshot({model, "--snapshot", model}), 1);
        QVERIFY(!QFile::exists(picture));
        QCOMPARE(snapshot({model, "--snapshot", picture, "--reveal=second", "--color=op", "--size=1200x700"}), 0);
        QCOMPARE(QImage(picture).size(), QSize(1200, 700));
    }
};

QTEST_MAIN(FilesTest)
#include "files_test.moc"
