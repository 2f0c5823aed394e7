#pragma once

#include "core/base/job.h"
#include "ui/graph/layout_service.h"
#include "ui/graph/scene.h"

namespace halfscope::ui {

/// Waits for the layout process, so it is not for the UI thread.
Result<ScenePtr> buildScene(const OutlinePtr& outline, const Expansion& expansion, const BoxStyle& style,
                            LayoutService& layouts, const JobContext& job);

} // namespace halfscope::ui
