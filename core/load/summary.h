#pragma once

#include "core/model/value_type.h"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace halfscope {

class ModelFile;

struct Port {
    std::string name;
    ValueType type;
};

/// What a file declares about its main graph.
struct Summary {
    std::size_t nodes = 0;
    std::uint64_t weightBytes = 0; ///< Initializers and tensors in attributes, at any depth.
    std::int64_t irVersion = 0;
    std::string producer;
    std::map<std::string, int> opsets;
    std::map<std::string, std::size_t> ops;
    std::vector<Port> inputs; ///< Without those that an initializer fills.
    std::vector<Port> outputs;
};

Summary summarize(const ModelFile& file);

/// "ai.onnx 17, com.microsoft 1".
std::string describeOpsets(const Summary& summary);

} // namespace halfscope
