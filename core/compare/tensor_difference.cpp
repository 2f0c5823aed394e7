#include "core/compare/tensor_difference.h"

#include "core/model/half_format.h"
#include "core/model/protos.h"
#include "core/model/typed_fields.h"
#include "core/ranges/kernels.h"

#include <onnx/onnx_pb.h>

#include <cfloat>

namespace halfscope {
namespace {

/// How far rounding to a type may move a number: by a share of it, and near zero by a fixed amount.
struct Slack {
    double relative = 0;
    double absolute = 0;
};

Slack slackOf(ElementType type) {
    if (type == ElementType::Float32)
        return {FLT_EPSILON, FLT_MIN};
    if (!isHalf(type))
        return {};
    // A whole step, since some converters cut digits off; and some lift the smallest numbers to 1e-7.
    const HalfFormat& format = type == float16.element ? float16 : bfloat16;
    return {std::ldexp(1.0, 1 - format.precisionBits), 2.0 * format.smallest()};
}

/// Looks at the elements of two tensors of numbers, a window at a time.
class ElementComparer {
public:
    ElementComparer(ElementType first, ElementType second) : m_types(first, second) {
        if (isFloat(first) && isFloat(second))
            m_slack = {first == second ? 0 : std::max(slackOf(first).relative, slackOf(second).relative),
                       std::max(slackOf(first).absolute, slackOf(second).absolute)};
    }

    void add(const std::string& first, const std::string& second) {
        if (m_types.first == m_types.second && first == second) {
            if (!m_exponent && first.find_first_not_of('\0') != std::string::npos)
                m_exponent = 0;
            m_isScaled =
                m_isScaled && (m_exponent.value_or(0) == 0 || first.find_first_not_of('\0') == std::string::npos);
            return;
        }
        m_areBytesEqual = false;
        if (isMeasurable(m_types.first) && isMeasurable(m_types.second)) {
            addNumbers(floatsOf(m_types.first, first, m_widened.first),
                       floatsOf(m_types.second, second, m_widened.second));
            return;
        }
        const auto numbers = decodeNumbers(m_types.first, std::as_bytes(std::span(first)));
        const auto others = decodeNumbers(m_types.second, std::as_bytes(std::span(second)));
        if (numbers && others)
            addNumbers(std::span(*numbers), std::span(*others));
        else
            m_areNumbers = false;
    }

    [[nodiscard]] TensorDifference result() const {
        using enum TensorDifference::Kind;
        if (m_areBytesEqual)
            return {};
        if (!m_areNumbers)
            return {.kind = Values};
        if (m_isScaled && m_exponent.value_or(0) != 0)
            return {.kind = Scaled, .exponent = *m_exponent, .largest = m_largest};
        return {.kind = m_isScaled && m_types.first != m_types.second ? Equal : Values, .largest = m_largest};
    }

private:
    static std::span<const float> floatsOf(ElementType type, const std::string& bytes, std::vector<float>& widened) {
        if (type == ElementType::Float32)
            return asFloats(std::as_bytes(std::span(bytes)));
        widened.resize(bytes.size() / sizeof(std::uint16_t));
        widen(type, {reinterpret_cast<const std::uint16_t*>(bytes.data()), widened.size()}, widened);
        return widened;
    }

    /// The largest element has lost least to rounding.
    template <typename T>
    void guessExponent(std::span<const T> first, std::span<const T> second) {
        const auto size = [](T number) { return std::isfinite(number) ? std::abs(number) : 0; };
        const auto at = static_cast<std::size_t>(std::ranges::max_element(second, {}, size) - second.begin());
        if (size(second[at]) == 0 || size(first[at]) == 0)
            return;
        const bool canScale = isFloat(m_types.first) && isFloat(m_types.second);
        const bool isRounded = std::abs(double{second[at]} - first[at]) <= m_slack.absolute;
        m_exponent = canScale && !isRounded
                         ? static_cast<int>(std::lround(std::log2(size(second[at])) - std::log2(size(first[at]))))
                         : 0;
        // What came before was judged unscaled.
        m_isScaled = m_isScaled && (*m_exponent == 0 || m_largest <= m_slack.absolute);
    }

    template <typename T>
    void addNumbers(std::span<const T> first, std::span<const T> second) {
        if (!m_exponent)
            guessExponent(first, second);
        const double factor = std::ldexp(1.0, m_exponent.value_or(0));
        const Slack slack = m_slack;
        double largest = m_largest;
        bool isScaled = m_isScaled;
        for (std::size_t index = 0; index < first.size(); ++index) {
            const double one = first[index];
            const double other = second[index];
            const double gap = std::abs(other - one);
            if (gap <= DBL_MAX) [[likely]] {
                largest = std::max(largest, gap);
                isScaled &= std::abs(other - (one * factor)) <= (slack.relative * std::abs(other)) + slack.absolute;
            } else if (one != other && !(std::isnan(one) && std::isnan(other))) {
                largest = HUGE_VAL;
                isScaled = false;
            }
        }
        m_largest = largest;
        m_isScaled = isScaled;
    }

    std::pair<ElementType, ElementType> m_types;
    std::pair<std::vector<float>, std::vector<float>> m_widened;
    Slack m_slack;
    std::optional<int> m_exponent;
    double m_largest = 0;
    bool m_areBytesEqual = true;
    bool m_areNumbers = true;
    bool m_isScaled = true;
};

/// Numbers in typed fields are decoded from their start for each window, so their windows are large.
std::uint64_t windowFor(const TensorStore::Address& first, const TensorStore::Address& second) {
    const auto isSeekable = [](const TensorStore::Address& address) { return address.isRaw || address.recipe; };
    return std::uint64_t{1} << (isSeekable(first) && isSeekable(second) ? 14U : 23U);
}

} // namespace

bool sharesData(const TensorStore& firstStore, const onnx::TensorProto& first, const TensorStore& secondStore,
                const onnx::TensorProto& second) {
    const auto one = firstStore.locate(first);
    const auto other = secondStore.locate(second);
    return one && other && one->file && other->file && one->file->path == other->file->path &&
           one->file->modified == other->file->modified && one->offset == other->offset && one->size == other->size &&
           first.data_type() == second.data_type() && std::ranges::equal(first.dims(), second.dims());
}

Result<TensorDifference> compareTensors(const TensorStore& firstStore, const onnx::TensorProto& first,
                                        const TensorStore& secondStore, const onnx::TensorProto& second,
                                        const JobContext& job) {
    using enum TensorDifference::Kind;
    const auto unread = [](const Error& error) { return TensorDifference{.kind = Unread, .problem = error.message}; };
    if (!std::ranges::equal(first.dims(), second.dims()))
        return TensorDifference{.kind = Reshaped};
    const ElementType firstType = elementTypeOf(first);
    const ElementType secondType = elementTypeOf(second);
    if (firstType == ElementType::String || secondType == ElementType::String) {
        const bool isEqual = firstType == secondType && std::ranges::equal(first.string_data(), second.string_data());
        return TensorDifference{.kind = isEqual ? Equal : Values};
    }
    if (bitsOf(firstType) == 0 || bitsOf(secondType) == 0)
        return unread({"their element type is unknown"});
    const auto address = firstStore.locate(first);
    const auto otherAddress = secondStore.locate(second);
    if (!address || !otherAddress)
        return unread(address ? otherAddress.error() : address.error());
    if (sharesData(firstStore, first, secondStore, second))
        return TensorDifference();

    ElementComparer comparer(firstType, secondType);
    const std::uint64_t window = windowFor(*address, *otherAddress);
    const auto read = [&](const TensorStore& store, const onnx::TensorProto& tensor, std::uint64_t from) {
        const int bits = bitsOf(elementTypeOf(tensor));
        return store.bytes(tensor, window * bits / 8, from * bits / 8);
    };
    for (std::uint64_t from = 0; from < elementCountOf(first); from += window) {
        HS_TRY(job.checkpoint());
        const Result<std::string> bytes = read(firstStore, first, from);
        const Result<std::string> others = read(secondStore, second, from);
        if (!bytes || !others)
            return unread(bytes ? others.error() : bytes.error());
        comparer.add(*bytes, *others);
    }
    return comparer.result();
}

} // namespace halfscope
