#pragma once

#include "core/base/result.h"
#include "core/model/model.h"

#include <map>

namespace halfscope {

/// The outputs of each node of a graph, by the id that Model Explorer's ONNX adapter gives the node.
using ExplorerNodes = std::map<std::string, std::vector<ValueId>>;

struct ExplorerGraphs {
    std::string mainId;
    /// The branches of an If are part of the graph around it. The body of a Loop or Scan is a graph of its own.
    std::map<std::string, ExplorerNodes> byId;
};

/// Reads the model's file again, since the adapter shows the calls of functions, which the model has inlined.
Result<ExplorerGraphs> findExplorerGraphs(const Model& model);

} // namespace halfscope
