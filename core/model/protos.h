#pragma once

// Small questions about ONNX's messages.

#include "core/model/element_type.h"
#include "core/model/onnx_fwd.h"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace halfscope {

const onnx::AttributeProto* findAttribute(const onnx::NodeProto& node, std::string_view name);
std::int64_t intAttribute(const onnx::NodeProto& node, std::string_view name, std::int64_t fallback);
float floatAttribute(const onnx::NodeProto& node, std::string_view name, float fallback);
std::string_view textAttribute(const onnx::NodeProto& node, std::string_view name, std::string_view fallback);
std::vector<std::int64_t> intsAttribute(const onnx::NodeProto& node, std::string_view name);
void setIntAttribute(onnx::NodeProto& node, std::string_view name, std::int64_t value);
void setFloatAttribute(onnx::NodeProto& node, std::string_view name, float value);
/// Returns the new attribute's tensor, to be filled in.
onnx::TensorProto& addTensorAttribute(onnx::NodeProto& node, std::string_view name);

/// The model's metadata under a key, or null.
const std::string* findMetadata(const onnx::ModelProto& model, std::string_view key);
/// Empty text removes the entry.
void setMetadata(onnx::ModelProto& model, std::string_view key, const std::string& text);
void setMetadata(onnx::NodeProto& node, std::string_view key, const std::string& text);
/// Imports the domain, or raises its version to at least `version`.
void requireOpset(onnx::ModelProto& model, std::string_view domain, int version);

/// "ai.onnx" is another spelling of the empty domain.
std::string_view canonicalDomain(std::string_view domain);
/// The version of each imported domain.
std::map<std::string, int, std::less<>> opsetsOf(const onnx::ModelProto& model);

ElementType elementTypeOf(const onnx::TensorProto& tensor);
/// Nothing if a dimension is negative or the product is absurd.
std::optional<std::uint64_t> elementCountOf(const onnx::TensorProto& tensor);
/// The size of the tensor's data in raw form.
std::uint64_t byteSizeOf(const onnx::TensorProto& tensor);
/// Leaves only what describes the tensor.
void clearData(onnx::TensorProto& tensor);
void setExternalData(onnx::TensorProto& tensor, const std::string& location, std::uint64_t offset);

void forEachBody(const onnx::NodeProto& node,
                 const std::function<void(const onnx::GraphProto&, std::string_view attribute)>& visit);
void forEachBody(onnx::NodeProto& node, const std::function<void(onnx::GraphProto&)>& visit);
/// Initializers and attribute tensors, in graphs and functions at any depth.
void forEachTensor(onnx::ModelProto& model, const std::function<void(onnx::TensorProto&)>& visit);

} // namespace halfscope
