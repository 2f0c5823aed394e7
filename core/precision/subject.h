#pragma once

#include "core/base/job.h"
#include "core/hierarchy/scopes.h"
#include "core/precision/half_support.h"

#include <filesystem>
#include <mutex>

namespace halfscope {

/// A model, with what every plan for it needs.
class Subject {
public:
    /// The metadata in which an export lists its blocked nodes, by their first outputs.
    static constexpr std::string_view blocksKey = "halfscope.blocked_outputs";

    explicit Subject(ModelPtr loaded);

    /// Worked out when it is first asked for. It lives as long as the subject.
    [[nodiscard]] const HalfSupport& support(const HalfFormat& format, const Target& target) const;

    ModelPtr model;
    ScopeTree scopes;
    /// The nodes that were blocked when the model was itself exported.
    IdVector<NodeId, bool> wasBlocked;

private:
    mutable std::mutex m_mutex;
    mutable std::map<std::pair<ElementType, const Target*>, HalfSupport> m_support;
};

using SubjectPtr = std::shared_ptr<const Subject>;

Result<SubjectPtr> loadSubject(const std::filesystem::path& path, const JobContext& job = {});

} // namespace halfscope
