#pragma once

#include "core/inputs/sample_source.h"
#include "core/ranges/range_table.h"
#include <mutex>

namespace halfscope {

/// How much each node has to do for one size of the inputs. It does not depend on precision or placement.
struct Work {
    struct OfNode {
        double matrixOperations = 0; ///< A multiplication and an addition count as two.
        double otherOperations = 0;
    };

    IdVector<NodeId, OfNode> nodes;
    IdVector<ValueId, std::optional<Extents>> shapes;
    IdVector<ValueId, double> elements;
    /// Values whose size is unknown, and which count as one element.
    std::size_t unsized = 0;
    /// "the profile's shapes", or "batch=1, height=64".
    std::string basis;
};

using WorkPtr = std::shared_ptr<const Work>;

/// Takes the shapes that a profile saw, unless `dims` are given; and else infers them from the inputs' sizes.
Result<WorkPtr> countWork(const Model& model, const RangeTable& ranges, const DimSizes& dims);

/// Counts when it is first asked, on any thread.
class LazyWork {
public:
    LazyWork(ModelPtr model, std::shared_ptr<const RangeTable> ranges, DimSizes dims)
        : m_model(std::move(model)), m_ranges(std::move(ranges)), m_dims(std::move(dims)) {}

    [[nodiscard]] Result<WorkPtr> get() const {
        std::call_once(m_once, [this] { m_work = countWork(*m_model, *m_ranges, m_dims); });
        return m_work;
    }

private:
    ModelPtr m_model;
    std::shared_ptr<const RangeTable> m_ranges;
    DimSizes m_dims;
    mutable std::once_flag m_once;
    mutable Result<WorkPtr> m_work;
};

} // namespace halfscope
