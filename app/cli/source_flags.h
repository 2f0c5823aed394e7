#pragma once

#include "app/cli/outputs.h"
#include "app/cli/run_flags.h"
#include "gpu/job/member_samples.h"

namespace halfscope::cli {

/// Where samples come from: files, prompts, media or chance. Where no flag says, a project's own inputs count.
class SourceFlags {
public:
    void addTo(Flags& flags);

    /// Whether any flag names a source.
    [[nodiscard]] bool isGiven() const;
    /// The user's files that it reads, which no output may replace.
    [[nodiscard]] Paths filesRead(const InputChoice& saved = {}) const;
    [[nodiscard]] Result<SampleRequest> request(const InputChoice& saved = {}) const;
    /// Prompts and media are recorded first, unless an earlier run has left their samples.
    [[nodiscard]] Result<SampleSource> load(const ModelPtr& model, const InputChoice& saved, Console& console) const;

private:
    InputFlags m_inputs;
    InputChoice m_recorded{.kind = InputChoice::Kind::Recorded};
    Paths m_promptFiles;
    std::filesystem::path m_python;
};

} // namespace halfscope::cli
