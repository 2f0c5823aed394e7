#include "app/cli/command.h"
#include "app/cli/plan_flags.h"
#include "app/cli/source_flags.h"
#include "core/base/brief_text.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/text_file.h"
#include "core/load/load_model.h"
#include "gpu/probed_run.h"
#include "gpu/stretch_run.h"

namespace halfscope::cli {
namespace {

namespace fs = std::filesystem;

class ExtractCommand final : public Command {
public:
    void addFlags(Flags& flags) override {
        const auto addTo = [](std::vector<std::string>& list) {
            return [&list](const std::string& text) -> Result<> {
                list.push_back(text);
                return {};
            };
        };
        m_model.addModel(flags);
        flags.addFile("-o,--output", m_output, "The model to write; its inputs go beside it").required();
        flags.addRepeatable("--node", "ID", addTo(m_nodes), "A node to save");
        flags.addRepeatable("--scope", "PATH", addTo(m_scopes), "All nodes of a module, such as model/layers.11/mlp");
        flags.addFile("--nodes-file", m_nodesFile, "A text file with one node's id a line");
        const Flag sample = flags.addCount("--sample", 1, UINT32_MAX, storeIn(m_sample),
                                           "Which sample to keep, from 1; default: the one with the highest peak");
        flags.addSwitch("--no-inputs", m_skipsInputs, "Save only the model, and run nothing").excludes(sample);
        m_source.addTo(flags);
        addRuntimeFlags(flags, m_runtime);
    }

    [[nodiscard]] Result<> checkUsage() const override {
        if (m_nodes.empty() && m_scopes.empty() && m_nodesFile.empty())
            return fail("expected --node, --scope or --nodes-file");
        if (m_skipsInputs && m_source.isGiven())
            return fail("--no-inputs runs nothing, so it takes no samples");
        return {};
    }

    Result<> run(Console& console) override {
        HS_ASSIGN(const Project project, m_model.readProject());
        HS_ASSIGN(const ModelPtr model, loadModel(project.model, console.job()));
        HS_TRY(m_skipsInputs ? requireSound(*model) : requireComplete(*model));
        HS_TRY(checkOutputs(*model, project));
        HS_ASSIGN(const std::vector<std::string> ids, nodeIds());
        HS_ASSIGN(const std::vector<NodeId> nodes, findNodes(*model, ids, m_scopes));
        HS_ASSIGN(const Stretch stretch, findStretch(*model, nodes));

        Json json{{"nodes", stretch.nodes.size()}, {"chosen_nodes", stretch.chosenNodes}, {"sample", nullptr}};
        std::string origin;
        std::optional<CaughtSample> caught;
        if (!m_skipsInputs) {
            HS_ASSIGN(const SampleSource samples, loadSamples(model, project, console));
            Devices devices(m_runtime);
            const Demand demand{.acceptsWebGpu = false, .weightBytes = model->file->store().totalBytes()};
            HS_TRY(runOnDevice(devices, demand, console, [&](const Engine& engine) {
                json.update({{"device", engine.deviceName()}, {"emulated", isEmulated(*model, engine)}});
                return catchSample(*model, stretch, samples, engine, console.job()).map([&](CaughtSample sample) {
                    caught = std::move(sample);
                });
            }));
            json["sample"] = {{"number", m_sample.value_or(caught->index + 1)},
                              {"name", samples.nameOf(caught->index)},
                              {"random", samples.isRandom},
                              {"peak", caught->peak},
                              {"nonfinite_tensors", caught->nonFiniteTensors},
                              {"failure", textOrNull(caught->failure)}};
            origin =
                formatted("The inputs come from {}, which takes these nodes to {}{}\n", samples.nameOf(caught->index),
                          formatBrief(caught->peak), caught->nonFiniteTensors > 0 ? " and to NaN or infinity" : "");
            if (!caught->failure.empty())
                console.warn({{caught->failure}});
        }

        HS_ASSIGN(const SavedStretch saved,
                  saveStretch(*model, stretch, caught ? &*caught : nullptr, m_output, console.job()));
        console.warn(saved.warnings);
        std::vector<std::string> files;
        std::ranges::transform(saved.files, std::back_inserter(files),
                               [](const fs::path& file) { return file.string(); });
        json.update({{"files", files}, {"inputs", saved.inputs}, {"outputs", saved.outputs}});
        console.result(json, formatted("Saved {} with {} and {}\n{}Wrote {}\n", countOf(stretch.nodes.size(), "node"),
                                       countOf(saved.inputs.size(), "input"), countOf(saved.outputs.size(), "output"),
                                       origin, join(files, ", ")));
        return {};
    }

private:
    [[nodiscard]] Result<> checkOutputs(const Model& model, const Project& project) const {
        Paths read = m_source.filesRead(project.inputs);
        read.insert(read.end(), {m_model.model(), m_nodesFile, project.profile});
        HS_TRY(checkOutput(model, read, m_output));
        if (m_skipsInputs)
            return {};
        const fs::path inputs = inputsPathOf(m_output);
        // The user named only the model, so its inputs replace only those of the model that it replaces.
        if (std::error_code ignored; fs::exists(inputs, ignored) && !fs::exists(m_output, ignored))
            return fail("{} is in the way of the inputs; remove it, or choose another name", inputs.string());
        return checkOutput(model, read, inputs);
    }

    [[nodiscard]] Result<std::vector<std::string>> nodeIds() const {
        std::vector<std::string> ids = m_nodes;
        if (m_nodesFile.empty())
            return ids;
        HS_ASSIGN(std::string text, readText(m_nodesFile));
        std::ranges::replace(text, '\r', '\n');
        for (const std::string_view line : split(text, '\n'))
            if (!trimmed(line).empty())
                ids.emplace_back(line);
        if (ids.size() == m_nodes.size())
            return fail("{} names no node; write one id on each line", m_nodesFile.string());
        return ids;
    }

    Result<SampleSource> loadSamples(const ModelPtr& model, const Project& project, Console& console) const {
        HS_ASSIGN(SampleSource samples, m_source.load(model, project.inputs, console));
        for (std::size_t index = 0; index < samples.count; ++index)
            if (isSameFile(samples.nameOf(index), inputsPathOf(m_output)))
                return fail("{} is one of the samples, so it is not overwritten; choose another name",
                            samples.nameOf(index));
        if (m_sample > samples.count)
            return fail("--sample is {}, but there {} only {}", *m_sample, samples.count == 1 ? "is" : "are",
                        countOf(samples.count, "sample"));
        if (m_sample)
            samples = subsetOf(samples, {*m_sample - 1});
        HS_TRY(checkSamples(samples, console.job()));
        return samples;
    }

    PlanFlags m_model;
    fs::path m_output;
    std::vector<std::string> m_nodes;
    std::vector<std::string> m_scopes;
    fs::path m_nodesFile;
    std::optional<std::size_t> m_sample;
    bool m_skipsInputs = false;
    SourceFlags m_source;
    RuntimeSettings m_runtime;
};

} // namespace

CommandPtr makeExtractCommand() {
    return std::make_unique<ExtractCommand>();
}

} // namespace halfscope::cli
