#pragma once

#include "core/base/job.h"
#include "core/model/onnx_fwd.h"
#include "core/model/tensor_store.h"

#include <filesystem>
#include <memory>

namespace google::protobuf {
class Arena;
}

namespace halfscope {

/// What a model file declares, with its weights left on disk.
class ModelFile {
public:
    static Result<std::shared_ptr<ModelFile>> read(const std::filesystem::path& path, const JobContext& job = {});

    ModelFile(std::filesystem::path path, std::shared_ptr<google::protobuf::Arena> arena, onnx::ModelProto& proto,
              TensorStore store)
        : m_path(std::move(path)), m_arena(std::move(arena)), m_proto(&proto), m_store(std::move(store)) {}

    /// An empty model, to be filled in. Tensors that are copied from this one still find their data.
    /// The new recipes are numbered after those that this one has.
    [[nodiscard]] std::shared_ptr<ModelFile> derive(std::vector<Recipe> recipes) const;

    /// Absolute, and as the user named it: a link stays a link.
    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    [[nodiscard]] const onnx::ModelProto& proto() const { return *m_proto; }
    onnx::ModelProto& proto() { return *m_proto; }
    [[nodiscard]] const TensorStore& store() const { return m_store; }

    /// Fails if writing `target` would replace the model or its data, under any name.
    Result<> refuseAsOutput(const std::filesystem::path& target) const;

private:
    std::filesystem::path m_path;
    std::shared_ptr<google::protobuf::Arena> m_arena;
    onnx::ModelProto* m_proto; ///< In the arena.
    TensorStore m_store;
};

} // namespace halfscope
