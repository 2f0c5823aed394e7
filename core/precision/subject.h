#pragma once

#include "core/base/job.h"
#include "core/hierarchy/scopes.h"
#include "core/precision/half_support.h"

#include <filesystem>

namespace halfscope {

/// A model, with what every plan for it needs.
struct Subject {
    ModelPtr model;
    ScopeTree scopes;
    HalfSupport support;
};

using SubjectPtr = std::shared_ptr<const Subject>;

Result<SubjectPtr> loadSubject(const std::filesystem::path& path, const JobContext& job = {});

} // namespace halfscope
