#pragma once

#include "core/hierarchy/columns.h"

#include <memory>

struct GVC_s;

namespace halfscope {

/// Finds columns with Graphviz's dot.
class DotLayout {
public:
    DotLayout();

    [[nodiscard]] Result<Columns> run(const RowGraph& request) const;

private:
    std::unique_ptr<GVC_s, int (*)(GVC_s*)> m_context;
};

} // namespace halfscope
