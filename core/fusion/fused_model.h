#pragma once

#include "core/base/job.h"
#include "core/fusion/findings.h"
#include "core/placement/kernel_table.h"
#include "core/precision/subject.h"

namespace halfscope {

/// A model after its fusions, and how it relates to its source. Its new weights are still recipes.
struct FusedModel {
    struct Origin {
        std::vector<NodeId> members;  ///< The source's nodes whose work it does.
        NodeId anchor = none<NodeId>; ///< The source's node at whose place it stands.
        bool isNew = false;
        bool sumsInHalf = false;
    };

    SubjectPtr source;
    SubjectPtr subject;
    FusionFindings findings;
    IdVector<NodeId, Origin> origins;
    /// The source's values whose elements each value holds. None if it is new.
    IdVector<ValueId, std::vector<ValueId>> valueSources;
};

using FusedPtr = std::shared_ptr<const FusedModel>;

/// Reads no large weight.
Result<FusionFindings> findFusions(const Model& model, const FusionOptions& options, const Release& release,
                                   const JobContext& job = {});
Result<FusedPtr> fuseModel(const SubjectPtr& source, const FusionOptions& options, const Release& release,
                           const JobContext& job = {});

} // namespace halfscope
