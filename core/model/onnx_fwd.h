#pragma once

// Lets our headers point at ONNX's types without the cost of protobuf's headers.
namespace onnx {
class AttributeProto;
class GraphProto;
class ModelProto;
class NodeProto;
class OpSchema;
class TensorProto;
class TypeProto;
} // namespace onnx
