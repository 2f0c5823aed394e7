#pragma once

#include "core/base/result.h"
#include "core/rewrite/model_copy.h"

namespace halfscope {

/// The nodes of a copy that is being edited, and the name under which each value is read.
struct NodeLists {
    IdVector<GraphId, std::vector<onnx::NodeProto*>> nodes;
    IdVector<ValueId, std::string> names;
};

/// Makes every half tensor float32, rounded by our own operator as it is made; the runtime would remove a pair of
/// Casts. Half weights and inputs stay as they are stored, and are widened only while they are in use.
/// With `sumsSkipNormsInHalf`, a row whose mean square does not fit float16 becomes NaN in a skip norm.
Result<> emulateHalf(const Model& model, ModelCopy& copy, NodeLists& lists, bool sumsSkipNormsInHalf);

} // namespace halfscope
