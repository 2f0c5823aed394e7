#include "app/cli/command.h"
#include "app/cli/outputs.h"
#include "app/cli/profile_report.h"
#include "core/base/saved_json.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/interchange/range_reports.h"
#include "core/load/load_model.h"
#include "core/ranges/range_json.h"

namespace halfscope::cli {
namespace {

class RangesCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        flags.addFile("MODEL", m_model, "An .onnx file").required();
        flags.addFile("--profile", m_profile, "Ranges from the profile command").required();
        flags.addFile("--csv", m_csv, "Also write them as CSV");
        flags.addFile("--model-explorer", m_modelExplorer, "Also write them as Model Explorer's node data");
        const auto takeThreshold = [this](double threshold) {
            m_threshold = static_cast<float>(threshold);
            return checkThreshold(m_threshold, Format::Fp16);
        };
        flags.addNumber("--threshold", takeThreshold, "Model Explorer shows magnitudes past this as at risk")
            .usually("50000");
    }

    Result<> run(Console& console) override {
        HS_ASSIGN(const ModelPtr model, loadModel(m_model, console.job()));
        HS_TRY(checkOutput(*model, {m_profile}, m_csv));
        HS_TRY(checkOutput(*model, {m_profile}, m_modelExplorer));
        HS_ASSIGN(const RangeTable ranges, loadRanges(*model, m_profile, console.job()));
        console.warn(ranges.notices);
        if (!m_csv.empty())
            HS_TRY(writeWholeFile(m_csv, rangesToCsv(*model, ranges)));
        if (!m_modelExplorer.empty()) {
            HS_ASSIGN(const std::string data, rangesToModelExplorer(*model, ranges, m_threshold));
            HS_TRY(writeWholeFile(m_modelExplorer, data));
        }

        const Profile run = ranges.run.value_or(Profile());
        Json json = runToJson(run);
        json["never_ran"] = run.neverRan;
        Json& tensors = json["tensors"] = Json::object();
        std::vector<std::vector<std::string>> rows{{"MIN", "MAX", "NAN", "INF", "TENSOR"}};
        for (const ValueId value : model->values.ids()) {
            if (const auto& tensor = ranges.tensors[value]) {
                const Range& range = tensor->range;
                const std::string& id = model->values[value].id;
                const auto shown = [&](float number) { return range.hasFinite() ? formatNumber(number) : "-"; };
                tensors[id] = tensorToJson(*tensor);
                rows.push_back(
                    {shown(range.min), shown(range.max), std::to_string(range.nan), std::to_string(range.inf), id});
            }
        }
        console.result(std::move(json), formatted("{}\nFrom {}\n", formatTable(rows), describeRun(run)));
        return {};
    }

private:
    std::filesystem::path m_model;
    std::filesystem::path m_profile;
    std::filesystem::path m_csv;
    std::filesystem::path m_modelExplorer;
    float m_threshold = float16.defaultThreshold;
};

} // namespace

CommandPtr makeRangesCommand() {
    return std::make_unique<RangesCommand>();
}

} // namespace halfscope::cli
