#pragma once

#include "core/base/job.h"
#include "core/inputs/array.h"
#include "core/writer/runnable_model.h"
#include "gpu/engine.h"

namespace halfscope {

struct SessionSettings {
    /// They must outlive the session.
    std::vector<const OrtCustomOp*> customOps;
    /// Optimizers would fold probes of constants away, and rename or merge the tensors that we report on.
    GraphOptimizationLevel optimization = ORT_DISABLE_ALL;
    bool logsVerbosely = false;
    std::vector<std::pair<std::string, std::string>> entries;
};

/// A model loaded into the runtime.
class Session {
public:
    static Result<Session> create(const Engine& engine, const RunnableModel& model, const SessionSettings& settings);

    enum class Outputs : std::uint8_t { Drop, Keep };

    /// A stop request takes effect between two nodes. A sequence comes back as its items end to end, and what holds no
    /// numbers as an array of unknown type.
    Result<std::vector<Array>> run(Sample& sample, Outputs wanted, const JobContext& job) const;

private:
    Session(Engine engine, Owned<OrtCustomOpDomain> domain, Owned<OrtSession> session,
            std::vector<std::string> outputs);

    Engine m_engine;
    Owned<OrtCustomOpDomain> m_domain;
    Owned<OrtSession> m_session;
    std::vector<std::string> m_outputs;
};

} // namespace halfscope
