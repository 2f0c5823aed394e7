#pragma once

// Block lists and pins as JSON, which projects share with their own files.

#include "core/base/json_fwd.h"
#include "core/select/pins.h"

namespace halfscope {

/// The keys "block" and "allow". Reading throws Json::exception on wrong types.
void writeRules(const BlockList& list, Json& json);
Result<BlockList> readRules(const Json& json);

Json pinToJson(const Pin& pin);
Result<Pin> pinFromJson(const Json& entry);

/// The keys "pins" and "onnx_mlir".
void writePins(const PinList& pins, Json& json);
Result<PinList> readPins(const Json& json, const PlaceOfRule& placeOf = numberedRule);

} // namespace halfscope
