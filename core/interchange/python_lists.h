// The block lists in a converter's Python script. It is parsed, and never run.
#pragma once

#include "core/select/block_list.h"

namespace halfscope {

/// Whether the text names node_block_list, op_block_list or output_block_list, other than in a comment.
bool mentionsPythonList(std::string_view text);

/// Only literal lists can be read. Whatever else sets or changes one is an error, since its names would be lost.
Result<LoadedBlockList> parsePythonLists(std::string_view text, const Model& model);

/// Blocks the producers of the tensors that have these names. A name that none has is taken for a node's.
void blockProducers(const std::vector<std::string>& tensors, const Model& model, BlockList& rules);

} // namespace halfscope
