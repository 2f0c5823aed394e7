#pragma once

#include "core/base/job.h"
#include "core/model/array.h"
#include "gpu/engine.h"
#include "gpu/runnable/runnable_model.h"

namespace halfscope {

struct SessionSettings {
    /// They must outlive the session.
    std::vector<const OrtCustomOp*> customOps;
    /// Optimizers would fold probes of constants away, and rename or merge the tensors that we report on.
    GraphOptimizationLevel optimization = ORT_DISABLE_ALL;
    /// If so, all is left as a user's program has it by default. If not, memory and exact float32 come before speed.
    bool isForSpeed = false;
    /// If given, the runtime logs verbosely while it loads the model, and each line is added to this.
    std::string* verboseLog = nullptr;
    /// How the name starts of a file to which the runtime writes each node's time. Empty for none.
    std::filesystem::path timesPrefix;
    std::vector<std::pair<std::string, std::string>> entries;
};

/// A model loaded into the runtime.
class Session {
public:
    static Result<Session> create(const Engine& engine, const RunnableModel& model, const SessionSettings& settings);
    /// Fails if the engine's provider does not load.
    static Result<> tryProvider(const Engine& engine);

    enum class Outputs : std::uint8_t { Drop, Keep };

    /// A stop request takes effect between two nodes.
    Result<std::vector<Array>> run(Sample& sample, Outputs wanted, const JobContext& job) const;

    /// Copies the sample to the device once, so that runBound() spends no time on that. The sample must outlive it.
    [[nodiscard]] Result<Owned<OrtIoBinding>> bind(Sample& sample) const;
    /// Returns when the device has finished.
    Result<> runBound(OrtIoBinding* binding, const JobContext& job) const;

    /// Completes the file that `timesPrefix` asked for, and returns its path.
    [[nodiscard]] Result<std::filesystem::path> finishTimes() const;

private:
    Session(Engine engine, Owned<OrtCustomOpDomain> domain, Owned<OrtSession> session,
            std::vector<std::string> outputs);
    Result<> runWith(const JobContext& job, const std::function<OrtStatus*(const OrtRunOptions*)>& call) const;

    Engine m_engine;
    Owned<OrtCustomOpDomain> m_domain;
    Owned<OrtSession> m_session;
    std::vector<std::string> m_outputs;
};

/// Judged by the runtime's words, which are all that it gives.
bool isOutOfMemory(const Error& failure);

} // namespace halfscope
