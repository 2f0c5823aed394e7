#include "app/cli/source_flags.h"

#include "core/model/model_file.h"

namespace halfscope::cli {

void SourceFlags::addTo(Flags& flags) {
    const auto takePrompt = [this](const std::string& prompt) -> Result<> {
        m_recorded.prompts.push_back(prompt);
        return {};
    };
    const std::vector<Flag> others = m_inputs.addTo(flags);
    for (const Flag source :
         {flags.addFiles("--prompts", m_promptFiles, "A text file with one prompt a line"),
          flags.addRepeatable("--prompt", "TEXT", takePrompt, "One prompt"),
          flags.addFiles("--media", m_recorded.media, "A picture, a recording, or a folder of them")})
        for (const Flag other : others)
            source.excludes(other);
    flags.addCount("--steps", 1, 100'000, storeIn(m_recorded.steps), "Tokens to generate, or steps of diffusion")
        .usually("32 or 20");
    flags.addFile("--python", m_python, "The Python that runs prompts and media; default: that on the PATH");
}

bool SourceFlags::isGiven() const {
    return m_recorded.isRecorded() || !m_promptFiles.empty() || !m_inputs.files.empty() ||
           m_inputs.random != RandomInputs();
}

Paths SourceFlags::filesRead(const InputChoice& saved) const {
    Paths read;
    for (const Paths* paths : {&m_promptFiles, &m_inputs.files, &m_recorded.media, &saved.files, &saved.media})
        std::ranges::copy(*paths, std::back_inserter(read));
    return read;
}

Result<SampleRequest> SourceFlags::request(const InputChoice& saved) const {
    SampleRequest request{.inputs = saved.inEffect(), .python = m_python};
    if (!m_inputs.files.empty())
        request.inputs = {.kind = InputChoice::Kind::Files, .files = m_inputs.files};
    else if (m_inputs.random != RandomInputs())
        request.inputs = {.random = m_inputs.random};
    else if (isGiven())
        request.inputs = m_recorded;
    if (m_recorded.steps > 0)
        request.inputs.steps = m_recorded.steps;
    for (const std::filesystem::path& file : m_promptFiles) {
        HS_ASSIGN(const std::vector<std::string> prompts, readPrompts(file));
        std::ranges::copy(prompts, std::back_inserter(request.inputs.prompts));
    }
    return request;
}

Result<SampleSource> SourceFlags::load(const ModelPtr& model, const InputChoice& saved, Console& console) const {
    HS_ASSIGN(const SampleRequest wanted, request(saved));
    if (!wanted.isRecorded())
        return InputFlags{wanted.inputs.files, wanted.inputs.random}.load(model, console);
    HS_ASSIGN(const Pipeline pipeline, Pipeline::open(model->file->path()));
    HS_ASSIGN(const auto sources, findSamples(pipeline, {&model, 1}, wanted, stepsOn(console)));
    return concatenated(sources.front());
}

} // namespace halfscope::cli
