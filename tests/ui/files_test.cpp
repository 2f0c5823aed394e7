#include "core/base/staged_file.h"
#include "tests/ui/window_driver.h"

#include "core/convert/project.h"
#include "core/load/load_model.h"
#include "core/model/model_file.h"
#include "ui/compare/compare_page.h"
#include <QClipboard>
#include <QComboBox>
#include <QListWidget>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QStandardPaths>
#include <QTextBrowser>
#include <QXmlStreamReader>

using namespace halfscope;
using namespace halfscope::test;
using namespace halfscope::ui;
namespace fs = std::filesystem;

namespace {

constexpr const char* small = R"(g (float[2] x) => (float[2] y) { ["<a&b>"] h = Abs(x) [second] y = Neg(h) })";

void answer(const WindowDriver& driver, QMessageBox::StandardButton button) {
    driver.onDialog<QMessageBox>([button](QMessageBox& box) { box.button(button)->click(); });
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
        answer(driver, QMessageBox::Yes);
        driver.exportTo("half.onnx");
        QVERIFY(driver.notices().contains("Nothing was written") && !fs::exists(driver.scratch().path("half.onnx")));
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

    void profilesListsAndSamplesCanBeDropped() {
        const WindowDriver driver;
        driver.drop(
            {testData("format-1/model.json"), testData("format-1/model.profile"), testData("format-1/model.onnx")});
        QVERIFY(driver.document().source().ranges->run && driver.isBlocked("Relu@a"));
        driver.drop({testData("format-1/sample.npz")});
        QVERIFY(driver.document().project().inputs.files == std::vector{testData("format-1/sample.npz")});
        driver.drop({driver.scratch().path("cat.JPG")});
        QVERIFY(driver.document().project().inputs.isRecorded());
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
        driver.choose("Conversion");
        QTest::keyClicks(&driver.find<QWidget>("Threshold"), "12");
        driver.choose("Close");
        QVERIFY(!driver.window().workspace().current());
    }

    void theViewIsExported() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(small)});
        for (const std::string name : {"view.png", "view.svg"}) {
            driver.onFileDialog(driver.scratch().path(name));
            driver.choose("Export Picture…");
            QTRY_VERIFY(fs::exists(driver.scratch().path(name)));
        }
        QCOMPARE(QImage(pathToQt(driver.scratch().path("view.png"))).size(),
                 (driver.view().scene()->bounds().size() * 2).toSize());
        QXmlStreamReader svg(toQt(must(readWholeFile(driver.scratch().path("view.svg")))));
        svg.readNextStartElement();
        QVERIFY(svg.readElementText(QXmlStreamReader::IncludeChildElements).contains("<a&b>") && !svg.hasError());
    }

    void aScriptIsPreviewedCopiedAndSaved() {
        const WindowDriver driver;
        driver.drop({driver.scratch().write(small)});
        driver.document().selection().selectNodes({driver.node("second")});
        driver.type(Qt::Key_B);
        driver.onDialog<QDialog>([&](QDialog& dialog) {
            const auto& preview = driver.find<QPlainTextEdit>("Preview");
            WindowDriver::waitUntil([&] { return preview.toPlainText().contains("convert_float_to_float16"); },
                                    "a script");
            driver.onFileDialog(driver.scratch().path("convert.py"));
            driver.press("Save…");
            driver.find<QComboBox>("Kind of script").setCurrentText("Names of the float32 nodes");
            driver.press("Copy");
            dialog.accept();
        });
        driver.choose("Export Script or List…");
        QCOMPARE(QApplication::clipboard()->text(), "second\n");
        QVERIFY(must(readWholeFile(driver.scratch().path("convert.py"))).find("second") != std::string::npos);
    }

    void aSelectionAndAWeightAreSaved() {
        const WindowDriver driver;
        driver.openSample();
        driver.document().selection().selectItems({driver.item("mid_block")});
        driver.onFileDialog(driver.scratch().path("middle.onnx"));
        driver.choose("Save Selection as Model…");
        driver.finishWork();
        const ModelPtr part = must(loadModel(driver.scratch().path("middle.onnx")));
        QCOMPARE(part->nodes.size(), driver.document().selection().nodes().size());
        QVERIFY2(driver.notices().contains(".npz"), qPrintable(driver.notices()));

        const Model& model = driver.document().model();
        const ValueId weight = model.valueById.at("conv_in.weight");
        driver.document().selection().selectValue(weight);
        driver.onFileDialog(driver.scratch().path("kernel.npy"));
        emit driver.find<QTextBrowser>("Details of the selection").anchorClicked(QUrl("save"));
        driver.finishWork();
        QVERIFY(must(readWholeFile(driver.scratch().path("kernel.npy")))
                    .ends_with(must(model.file->store().bytes(*model.values[weight].constant))));
    }

    void theSourceIsComparedWithItsPlanAndWithAFile() {
        const WindowDriver driver;
        driver.openSample();
        driver.choose("Compare with the Export");
        const auto comparison = [&] { return qobject_cast<ComparePage*>(driver.window().workspace().currentTab()); };
        QCOMPARE_LT(comparison()->view(1).document().model().nodes.size(),
                    comparison()->view(0).document().model().nodes.size());
        driver.choose("Close");
        driver.onFileDialog(driver.scratch().write(small, "other.onnx"));
        driver.choose("Compare With…");
        QCOMPARE(comparison()->view(1).document().model().nodes.size(), 2U);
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
