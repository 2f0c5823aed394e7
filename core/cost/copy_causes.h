#pragma once

#include "core/base/text.h"
#include "core/cost/estimate.h"

namespace halfscope {

/// Copies that would go away together.
struct CopyCause {
    std::string cause;
    std::string remedy;
    std::string_view fusionRule; ///< The one that the remedy names, if it does.
    std::size_t copies = 0;
    double bytes = 0;
    std::vector<NodeId> nodes; ///< Where to look.

    /// "280 copies, 1.1 kB".
    [[nodiscard]] std::string title() const {
        return formatted("{} {}, {}", formatCount(copies), copies == 1 ? "copy" : "copies",
                         formatBytes(static_cast<std::uint64_t>(std::min(bytes, 1e18))));
    }
};

/// The most copies first, then the most bytes.
std::vector<CopyCause> findCopyCauses(const Model& model, const Placement& placement, const Work& work);

} // namespace halfscope
