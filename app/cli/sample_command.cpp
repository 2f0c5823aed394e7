#include "app/cli/command.h"
#include "core/base/saved_json.h"
#include "core/sample/sample_model.h"

namespace halfscope::cli {
namespace {

class SampleCommand final : public Command {
public:
    void addFlags(Flags& flags) override { flags.addFile("-o,--output", m_output, "The model to write").required(); }

    Result<> run(Console& console) override {
        if (std::error_code ignored; std::filesystem::exists(m_output, ignored))
            return fail("{} exists; choose another name for the sample", m_output.string());
        HS_TRY(writeSampleModel(m_output));
        console.result({{"files", {m_output.string()}}}, formatted("Wrote {}\n", m_output.string()));
        return {};
    }

private:
    std::filesystem::path m_output;
};

} // namespace

CommandPtr makeSampleCommand() {
    return std::make_unique<SampleCommand>();
}

} // namespace halfscope::cli
