#include "core/load/load_model.h"
#include "tests/fixtures.h"

#include <QTest>

using namespace halfscope;
using namespace halfscope::test;

class InferenceTest final : public QObject {
    Q_OBJECT

private slots:
    void infers_data() {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("expected");
        QTest::newRow("a reshape by computed sizes")
            << "s = Shape<end=2>(x) rest = Constant<value_ints=[-1]>() to = Concat<axis=0>(s, rest) t = Reshape(x, to)"
            << "float32 n × 8 × h*w";
        QTest::newRow("two strided pools") << "p = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(x) t = "
                                              "MaxPool<kernel_shape=[3,3], strides=[2,1], pads=[1,1,1,1]>(p)"
                                           << "float32 n × 8 × ceil(h/4) × ceil(w/2)";
        QTest::newRow("a resize") << "k = Constant<value_floats=[1.0,1.0,2.0,2.0]>() t = Resize(x, \"\", k)"
                                  << "float32 n × 8 × 2*h × 2*w";
        QTest::newRow("a concatenation") << "t = Concat<axis=2>(x, x, x)" << "float32 n × 8 × 3*h × w";
        QTest::newRow("a range over a size") << "s = Shape(x) zero = Constant<value_int=0>() one = "
                                                "Constant<value_int=1>() m = Gather(s, zero) t = Range(zero, m, one)"
                                             << "int64 n";
        QTest::newRow("a branch")
            << "t = If(c) <then_branch = a () => (r) { r = Shape(x) }, else_branch = b () => (r) { r = Shape(x) }>"
            << "int64 4";
        QTest::newRow("past an unknown operator") << "u = local.Strange(x) t = Add(u, x)" << "float32 ?";
        QTest::newRow("past a shape error")
            << "k = Constant<value_floats=[1.0,2.0]>() m = Constant<value_floats=[1.0,2.0,3.0]>() t = Add(k, m)"
            << "float32 ?";
    }

    void infers() {
        QFETCH(const QString, body);
        QFETCH(const QString, expected);
        const ModelPtr model =
            Scratch()
                .load("g (float[n,8,h,w] x, bool c) => (float[n,8,h,w] y) { y = Relu(x) " + body.toStdString() + " }")
                ->model;
        const ValueType& type = model->values[model->valueById.at("t")].type;
        QCOMPARE(QString::fromStdString(describeType(type) + " " + describeShape(type.shape)), expected);
    }

    void resolvesRealModels_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<int>("percent");
        for (const char* name : {"sdxl_unet", "tiny_unet_dynamo", "tiny_bert"})
            QTest::newRow(name) << name << 100;
        // Its export reshapes a symbolic length to a fixed one, so the image's length is lost in the first block.
        QTest::newRow("flux_transformer") << "flux_transformer" << 45;
    }

    void resolvesRealModels() {
        QFETCH(const QString, name);
        QFETCH(const int, percent);
        const ModelPtr model = must(loadModel(skeleton(name.toStdString())));
        int floats = 0;
        int resolved = 0;
        for (const Value& value : model->values) {
            QVERIFY2(value.type.element != ElementType::Unknown, value.id.c_str());
            if (value.type.element == ElementType::Float32 && !value.constant) {
                QVERIFY2(value.type.shape.has_value(), value.id.c_str());
                ++floats;
                resolved += describeShape(value.type.shape).find('?') == std::string::npos ? 1 : 0;
            }
        }

        QCOMPARE_GE(resolved, floats * percent / 100);
    }
};

QTEST_GUILESS_MAIN(InferenceTest)
#include "inference_test.moc"
