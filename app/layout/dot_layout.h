#pragma once

#include "core/hierarchy/layout.h"

#include <memory>

struct GVC_s;

namespace halfscope {

/// Lays boxes out with Graphviz's dot.
class DotLayout {
public:
    DotLayout();

    [[nodiscard]] Result<Layout> run(const LayoutRequest& request) const;

private:
    std::unique_ptr<GVC_s, int (*)(GVC_s*)> m_context;
};

} // namespace halfscope
