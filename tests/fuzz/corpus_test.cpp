#include "core/base/file.h"
#include "tests/fixtures.h"
#include "tests/fuzz/parsers.h"

#include <QTest>

using namespace halfscope;
using namespace halfscope::test;

/// Runs the fuzzers' kept inputs: the good ones that they start from, and those that once broke something.
class CorpusTest : public QObject {
    Q_OBJECT

private slots:
    void isHandled_data() {
        QTest::addColumn<QString>("path");
        for (const auto& entry : std::filesystem::recursive_directory_iterator(testData("fuzz")))
            if (entry.is_regular_file())
                QTest::newRow(entry.path().lexically_relative(testData("fuzz")).string().c_str())
                    << QString::fromStdString(entry.path().string());
    }

    void isHandled() {
        QFETCH(QString, path);
        const std::filesystem::path file = path.toStdString();
        const bool isAccepted = exerciseParser(file.parent_path().filename().string(), must(readWholeFile(file)));
        QCOMPARE(isAccepted, !file.filename().string().starts_with("bad-"));
    }
};

QTEST_GUILESS_MAIN(CorpusTest)
#include "corpus_test.moc"
