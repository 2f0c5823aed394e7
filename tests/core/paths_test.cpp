#include "core/base/long_paths.h"
#include "core/base/paths.h"
#include "core/base/scratch_folder.h"
#include "core/base/staged_file.h"
#include "core/model/data_file.h"
#include "core/pipeline/pipeline.h"
#include "tests/fixtures.h"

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
        QCOMPARE(fs::remove_all(scratch.path(name)), 4);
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

    void scratchFilesCanStayOnAModelsDrive() {
        const fs::path model = resolved(testData("format-1/model.onnx"));
        fs::path folder;
        {
            const ScratchPtr scratch = must(ScratchFolder::createOnDriveOf(model));
            folder = resolved(scratch->path());
            QVERIFY(fs::is_directory(folder) && folder.root_name() == model.root_name());
        }
        QVERIFY(!fs::exists(folder));
    }
};

QTEST_GUILESS_MAIN(PathsTest)
#include "paths_test.moc"
