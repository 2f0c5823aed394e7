#include "core/base/long_paths.h"
#include "core/base/paths.h"
#include "core/base/staged_file.h"
#include "core/model/data_file.h"
#include "core/pipeline/pipeline.h"
#include "tests/fixtures.h"

#include <QProcess>
#include <QTest>

#include <fstream>

using namespace halfscope;
using namespace halfscope::test;
namespace fs = std::filesystem;

/// What differs between the file systems of Windows and the others.
class PathsTest final : public QObject {
    Q_OBJECT

private slots:
    void aReaderKeepsTheFileThatIsReplaced() {
        const Scratch scratch;
        const fs::path path = scratch.path("模型 一.onnx");
        must(writeWholeFile(path, "old"));
        {
            const File reader = must(File::openToRead(path));
            must(writeWholeFile(path, "newer"));
            QCOMPARE(reader.size(), 3);
        }
        QCOMPARE(must(readWholeFile(path)), "newer");
        QVERIFY(must(visibleFilesIn(scratch.path())) == std::vector{path});
    }

    void aFileThatAnotherProgramHoldsStaysWhole() {
#ifndef Q_OS_WIN
        QSKIP("Only on Windows can a reader forbid a file's replacement.");
#endif
        const Scratch scratch;
        const fs::path path = scratch.path("held.onnx");
        must(writeWholeFile(path, "old"));
        const std::ifstream holder(path);
        const Result<> written = writeWholeFile(path, "newer");
        QVERIFY(!written && written.error().message.find("another program has it open") != std::string::npos);
        QCOMPARE(must(readWholeFile(path)), "old");
        QVERIFY(must(visibleFilesIn(scratch.path())) == std::vector{path});
    }

    void aChangeWithinASecondIsSeen() {
        const Scratch scratch;
        const fs::path path = scratch.path("weights");
        must(writeWholeFile(path, "1234"));
        for (int round = 0; round < 3; ++round) {
            const DataFile file = must(DataFile::at(path));
            QVERIFY(!file.hasChanged());
            QTest::qSleep(30);
            must(writeWholeFile(path, "5678"));
            QVERIFY(file.hasChanged());
        }
    }

    void aFolderWithALongPathIsListedAndRemoved() {
        allowLongPaths();
        const Scratch scratch;
        const std::string name(100, 'x');
        const fs::path file = scratch.path(name) / name / name / "样本.npz";
        fs::create_directories(file.parent_path());
        must(writeWholeFile(file, "sample"));
        QVERIFY(must(visibleFilesIn(scratch.path())) == std::vector{file});
        QVERIFY(!removeTree(scratch.path(name)) && !fs::exists(scratch.path(name)));
        QVERIFY(!visibleFilesIn(file.parent_path()));
    }

    void eachSpellingOfAPathResolvesToOne() {
        const Scratch scratch;
        fs::create_directory(scratch.path("Unet"));
        const fs::path wanted = resolved(scratch.path()) / "Unet" / "new.onnx";
        QCOMPARE(resolved(scratch.path("Unet/../Unet/./new.onnx")).string(), wanted.string());
        QCOMPARE(resolved(scratch.path("Unet/")).string(), wanted.parent_path().string());
#ifdef Q_OS_WIN
        QCOMPARE(resolved(scratch.path("UNET/new.onnx")).string(), wanted.string());
#endif
    }

    void removingAFolderSparesWhatItLinksTo() {
        const Scratch scratch;
        fs::create_directory(scratch.path("export"));
        fs::create_directory(scratch.path("loras"));
        must(writeWholeFile(scratch.path("loras/mine"), "precious"));
        const fs::path link = scratch.path("export/loras");
#ifdef Q_OS_WIN
        QProcess::execute("cmd", {"/c", "mklink", "/j", QString::fromStdString(absolutePath(link).string()),
                                  QString::fromStdString(absolutePath(scratch.path("loras")).string())});
        if (!isLink(link))
            QSKIP("This system cannot make a junction.");
#else
        fs::create_directory_symlink(scratch.path("loras"), link);
#endif
        QVERIFY(!removeTree(scratch.path("export")) && !fs::exists(scratch.path("export")));
        QCOMPARE(must(readWholeFile(scratch.path("loras/mine"))), "precious");
    }

    void aNetworkPathKeepsItsServer() {
#ifndef Q_OS_WIN
        QSKIP("Only Windows has such paths.");
#endif
        QCOMPARE(absolutePath("//nas/share/a/../m.onnx").string(), R"(\\nas\share\m.onnx)");
        QCOMPARE(driveOf(R"(\\nas\share\a\m.onnx)").string(), R"(\\nas\share)");
        QCOMPARE(wayTo(R"(\\nas\share\a\m.onnx)", R"(\\nas\share\b)"), "../a/m.onnx");
        for (const char* elsewhere : {R"(\\nas\other\b)", R"(C:\b)"}) {
            QCOMPARE(wayTo(R"(\\nas\share\m.onnx)", elsewhere), "//nas/share/m.onnx");
            QCOMPARE(pathFrom(elsewhere, "//nas/share/m.onnx").string(), R"(\\nas\share\m.onnx)");
        }
    }
};

QTEST_GUILESS_MAIN(PathsTest)
#include "paths_test.moc"
