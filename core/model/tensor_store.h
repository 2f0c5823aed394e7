#pragma once

#include "core/base/job.h"
#include "core/model/data_file.h"
#include "core/model/onnx_fwd.h"
#include "core/model/skeleton.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace halfscope {

class TensorStore;

/// Makes a weight from others, a few rows at a time, so that it is never whole in memory.
struct Recipe {
    /// Such a tensor has an `external_data` entry with this key, whose value indexes the store's recipes.
    static constexpr std::string_view key = "halfscope:recipe";

    std::uint64_t rowBytes = 1;
    std::function<Result<std::string>(const TensorStore& store, std::uint64_t firstRow, std::uint64_t rows)> make;
};

/// Reads the data of a model's tensors as raw little-endian bytes, however the file stores them.
/// Any thread may call the const functions. Those that return bytes touch the disk.
class TensorStore {
public:
    struct Address {
        const DataFile* file = nullptr; ///< Null when the data is in the TensorProto itself.
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
        bool isRaw = false; ///< If so, the range holds exactly the tensor's bytes.
        const Recipe* recipe = nullptr;
    };

    /// Gets consecutive pieces of a tensor. They are aligned for any type, and end between elements.
    using Sink = std::function<Result<>(std::uint64_t offset, std::span<const std::byte> bytes)>;

    /// Notes the data files that `model` names.
    TensorStore(const std::filesystem::path& modelPath, DataFile modelFile, std::vector<InlinePayload> payloads,
                onnx::ModelProto& model);

    /// A recipe may read weights that earlier ones make.
    void addRecipes(std::vector<Recipe> recipes) { std::ranges::move(recipes, std::back_inserter(m_recipes)); }
    [[nodiscard]] std::size_t recipeCount() const { return m_recipes.size(); }

    [[nodiscard]] Result<Address> locate(const onnx::TensorProto& tensor) const;
    /// Streams the bytes from `begin` up to `end`, which is cut to the tensor's size.
    Result<> stream(const onnx::TensorProto& tensor, std::uint64_t begin, std::uint64_t end, const Sink& sink) const;
    [[nodiscard]] Result<std::string> bytes(const onnx::TensorProto& tensor, std::uint64_t most = UINT64_MAX,
                                            std::uint64_t from = 0) const;
    /// The elements of a tensor of ordinary floats or integers.
    [[nodiscard]] Result<std::vector<double>> numbers(const onnx::TensorProto& tensor) const;

    /// The model file and each data file that was found.
    [[nodiscard]] std::vector<const DataFile*> files() const;
    /// Why some weights cannot be read.
    [[nodiscard]] const std::vector<std::string>& problems() const { return m_problems; }
    [[nodiscard]] std::uint64_t totalBytes() const { return m_totalBytes; }

private:
    [[nodiscard]] Result<Address> locateExternal(const onnx::TensorProto& tensor) const;

    DataFile m_modelFile;
    std::vector<InlinePayload> m_payloads;
    std::vector<Recipe> m_recipes;
    std::map<std::string, Result<DataFile>, std::less<>> m_dataFiles; ///< By location.
    std::vector<std::string> m_problems;
    std::uint64_t m_totalBytes = 0;
};

} // namespace halfscope
