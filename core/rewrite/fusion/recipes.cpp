#include "core/rewrite/fusion/recipes.h"

#include "core/model/array.h"
#include "core/model/protos.h"
#include "core/model/typed_fields.h"
#include <numeric>
#include <onnx/onnx_pb.h>

namespace halfscope {
namespace {

/// A recipe outlives the draft that its sources may belong to.
using Kept = std::shared_ptr<const onnx::TensorProto>;

Kept keep(const onnx::TensorProto* tensor) {
    return tensor ? std::make_shared<onnx::TensorProto>(*tensor) : nullptr;
}

std::uint64_t widthOf(const onnx::TensorProto& tensor) {
    return bitsOf(elementTypeOf(tensor)) / 8;
}

Result<Numbers> readNumbers(const TensorStore& store, const onnx::TensorProto& tensor, std::uint64_t first,
                            std::uint64_t count) {
    HS_ASSIGN(const std::string bytes, store.bytes(tensor, count * widthOf(tensor), first * widthOf(tensor)));
    return decodeNumbers(elementTypeOf(tensor), std::as_bytes(std::span(bytes)));
}

Result<std::string> encode(ElementType type, const Numbers& numbers) {
    HS_ASSIGN(const Array array, makeArray(type, {}, numbers));
    return std::string(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
}

/// Copies the elements that `strides` reach from `from` to consecutive places, and returns the next such place.
template <std::size_t Width>
char* gather(const char* from, char* to, std::span<const std::int64_t> sizes, std::span<const std::int64_t> strides) {
    for (std::int64_t index = 0; index < sizes.front(); ++index, from += strides.front()) {
        if (sizes.size() > 1)
            to = gather<Width>(from, to, sizes.subspan(1), strides.subspan(1));
        else
            to = std::copy_n(from, Width, to);
    }
    return to;
}

/// For each channel, the factor and the offset that the normalization comes to.
class Normalization {
public:
    explicit Normalization(const BatchNorm& norm) : m_epsilon(norm.epsilon) {
        std::ranges::transform(norm.scaleBiasMeanVariance, m_parts.begin(), keep);
    }

    [[nodiscard]] Result<std::pair<Numbers, Numbers>> read(const TensorStore& store, std::uint64_t first,
                                                           std::uint64_t count) const {
        std::array<Numbers, 4> parts;
        for (std::size_t part = 0; part < parts.size() && m_parts.at(part); ++part) {
            HS_ASSIGN(parts.at(part), readNumbers(store, *m_parts.at(part), first, count));
        }
        auto& [factors, offsets, means, variances] = parts;
        for (std::size_t channel = 0; channel < variances.size(); ++channel) {
            factors[channel] /= std::sqrt(variances[channel] + m_epsilon);
            offsets[channel] -= means[channel] * factors[channel];
        }
        return std::pair(factors, offsets);
    }

private:
    std::array<Kept, 4> m_parts;
    double m_epsilon;
};

} // namespace

Recipe transposedWeight(const onnx::TensorProto& weight, const Integers& order) {
    const bool keepsRows = order.front() == 0;
    const std::uint64_t width = widthOf(weight);
    const std::uint64_t rowBytes = byteSizeOf(weight) / (keepsRows ? weight.dims(0) : 1);
    Integers sizes;
    Integers strides;
    for (const std::int64_t axis : order) {
        sizes.push_back(weight.dims(static_cast<int>(axis)));
        strides.push_back(std::accumulate(weight.dims().begin() + axis + 1, weight.dims().end(),
                                          static_cast<std::int64_t>(width), std::multiplies()));
    }
    return {rowBytes,
            [=, source = keep(&weight)](const TensorStore& store, std::uint64_t first,
                                        std::uint64_t rows) -> Result<std::string> {
                HS_ASSIGN(const std::string bytes, store.bytes(*source, rows * rowBytes, first * rowBytes));
                Integers wanted = sizes;
                wanted.front() = keepsRows ? static_cast<std::int64_t>(rows) : wanted.front();
                std::string made(bytes.size(), '\0');
                const auto copy = width == 4 ? gather<4> : (width == 2 ? gather<2> : gather<8>);
                copy(bytes.data(), made.data(), wanted, strides);
                return made;
            }};
}

Recipe packedWeights(const std::vector<const onnx::TensorProto*>& weights, std::int64_t groups) {
    std::vector<Kept> sources;
    std::ranges::transform(weights, std::back_inserter(sources), keep);
    const std::uint64_t rowBytes = widthOf(*weights.front()) * *weights.front()->dims().rbegin();
    return {rowBytes * sources.size(),
            [=](const TensorStore& store, std::uint64_t first, std::uint64_t rows) -> Result<std::string> {
                const std::uint64_t run = rowBytes / groups;
                std::string made(rows * rowBytes * sources.size(), '\0');
                for (std::size_t part = 0; part < sources.size(); ++part) {
                    HS_ASSIGN(const std::string bytes, store.bytes(*sources[part], rows * rowBytes, first * rowBytes));
                    for (std::size_t at = 0; at < bytes.size(); at += run)
                        bytes.copy(&made[(at * sources.size()) + (part * run)], run, at);
                }
                return made;
            }};
}

Recipe normalizedKernel(const onnx::TensorProto& kernel, const BatchNorm& norm) {
    const std::uint64_t rowBytes = byteSizeOf(kernel) / kernel.dims(0);
    return {rowBytes,
            [rowBytes, source = keep(&kernel), normalization = Normalization(norm)](
                const TensorStore& store, std::uint64_t first, std::uint64_t rows) -> Result<std::string> {
                const std::uint64_t length = rowBytes / widthOf(*source);
                HS_ASSIGN(const auto line, normalization.read(store, first, rows));
                HS_ASSIGN(Numbers numbers, readNumbers(store, *source, first * length, rows * length));
                for (std::size_t index = 0; index < numbers.size(); ++index)
                    numbers[index] *= line.first[index / length];
                return encode(elementTypeOf(*source), numbers);
            }};
}

Recipe normalizedBias(const onnx::TensorProto* bias, const BatchNorm& norm, ElementType type) {
    return {static_cast<std::uint64_t>(bitsOf(type) / 8),
            [type, source = keep(bias), normalization = Normalization(norm)](
                const TensorStore& store, std::uint64_t first, std::uint64_t rows) -> Result<std::string> {
                HS_ASSIGN(const auto line, normalization.read(store, first, rows));
                HS_ASSIGN(Numbers numbers, source ? readNumbers(store, *source, first, rows) : Numbers(rows));
                for (std::size_t channel = 0; channel < rows; ++channel)
                    numbers[channel] = (numbers[channel] * line.first[channel]) + line.second[channel];
                return encode(type, numbers);
            }};
}

Recipe dequantizedWeight(const onnx::TensorProto& quantized, const onnx::TensorProto& scale,
                         const onnx::TensorProto* zero, std::uint64_t run) {
    return {widthOf(scale),
            [run, source = keep(&quantized), scales = keep(&scale), zeros = keep(zero)](
                const TensorStore& store, std::uint64_t first, std::uint64_t count) -> Result<std::string> {
                HS_ASSIGN(const Numbers factors, store.numbers(*scales));
                HS_ASSIGN(const Numbers offsets, zeros ? store.numbers(*zeros) : Numbers(factors.size()));
                HS_ASSIGN(Numbers numbers, readNumbers(store, *source, first, count));
                for (std::size_t index = 0; index < numbers.size(); ++index) {
                    const std::size_t channel = (first + index) / run % factors.size();
                    numbers[index] = (numbers[index] - offsets[channel]) * factors[channel];
                }
                return encode(elementTypeOf(*scales), numbers);
            }};
}

} // namespace halfscope
