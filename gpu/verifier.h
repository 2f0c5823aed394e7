#pragma once

#include "core/accuracy/judge.h"
#include "core/base/job.h"
#include "core/base/scratch_folder.h"
#include "core/inputs/sample_source.h"
#include "core/target/target.h"
#include "gpu/probed_run.h"

namespace halfscope {

/// What limits the worth of a verdict on a model that was planned for `target`.
std::vector<std::string> cautionsOn(const Verdict& verdict, const Engine& engine, const Target& target);

/// Judges conversions of one model. The original runs once, and what it showed waits on disk, so only one model is
/// ever in memory.
class Verifier {
public:
    static Result<Verifier> create(const ModelPtr& original, const SampleSource& samples, const Engine& engine,
                                   const JobContext& job);

    struct Terms {
        const Target& target; ///< Emulation follows its sums.
        MeasureRules measures;
        /// If it says so, the model is not run again with the runtime's optimizations on. It may be null.
        std::function<bool(const Verdict&)> isHopeless;
    };

    /// Runs it with probes, and then as users will: with the runtime's default optimizations.
    [[nodiscard]] Result<Verdict> judge(const Model& converted, const Terms& terms, const JobContext& job) const;

    /// Judges the original against itself, with its inputs and embeddings disturbed as by rounding to the format of
    /// `converted`. It adds none where the conversion has made NaN, or the disturbed original does not run.
    Result<> addNoiseFloors(Verdict& verdict, const Model& converted, const MeasureRules& measures,
                            const JobContext& job) const;

private:
    Result<> traceInto(Judge& judge, const Model& model, const SampleSource& samples, const ProbedRun& run,
                       const JobContext& job) const;
    Result<> judgeOptimized(const Model& converted, const SampleSource& samples, Judge& judge,
                            const JobContext& job) const;

    Verifier(ModelPtr original, SampleSource samples, Engine engine, ScratchPtr folder, File traces)
        : m_original(std::move(original)), m_samples(std::move(samples)), m_engine(std::move(engine)),
          m_folder(std::move(folder)), m_traces(std::move(traces)) {}

    ModelPtr m_original;
    SampleSource m_samples;
    Engine m_engine;
    ScratchPtr m_folder;
    TraceFile m_traces;
};

} // namespace halfscope
