#pragma once

#include "core/model/array.h"

#include <string_view>

namespace halfscope {

/// Reads what torch.save, from PyTorch 1.6 on, writes for one dense tensor on any device. Nothing in it is run.
Result<Array> parseTorchTensor(std::string_view bytes);

} // namespace halfscope
