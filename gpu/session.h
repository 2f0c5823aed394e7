#pragma once

#include "core/base/job.h"
#include "core/inputs/array.h"
#include "gpu/runtime.h"

#include <span>
#include <vector>

namespace halfscope {

struct SessionSettings {
    std::string_view modelBytes;
    std::filesystem::path dataFolder;
    std::vector<std::string> outputs;
    const char* customDomain = nullptr;
    /// They must outlive the session.
    std::vector<const OrtCustomOp*> customOps;
    int threads = 0; ///< Zero leaves the choice to the runtime.
};

/// A model loaded into the runtime, with its graph left exactly as given.
class Session {
public:
    static Result<Session> create(const Runtime& runtime, const SessionSettings& settings);

    /// Runs the model and drops its outputs. A stop request takes effect between two nodes.
    Result<> run(Sample& sample, const JobContext& job) const;

private:
    Session(Runtime runtime, Owned<OrtEnv> environment, Owned<OrtCustomOpDomain> domain, Owned<OrtSession> session,
            std::vector<std::string> outputs);

    Runtime m_runtime;
    Owned<OrtEnv> m_environment;
    Owned<OrtCustomOpDomain> m_domain;
    Owned<OrtSession> m_session;
    std::vector<std::string> m_outputs;
};

} // namespace halfscope
