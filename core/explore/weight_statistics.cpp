#include "core/explore/weight_statistics.h"

#include "core/model/model_file.h"
#include "core/model/protos.h"
#include "core/model/typed_fields.h"

#include <cmath>

namespace halfscope {

Result<WeightStatistics> measureWeight(const Model& model, ValueId weight, const JobContext& job) {
    constexpr std::size_t mostShown = 16;
    constexpr int lowestExponent = -1074;
    const onnx::TensorProto& tensor = *model.values[weight].constant;
    WeightStatistics result{.min = HUGE_VAL, .max = -HUGE_VAL};
    std::vector<std::uint64_t> counts(1024 - lowestExponent);
    double sum = 0;
    double squares = 0;
    HS_TRY(model.file->store().stream(
        tensor, 0, UINT64_MAX, [&](std::uint64_t, std::span<const std::byte> bytes) -> Result<> {
            HS_ASSIGN(const std::vector<double> numbers, decodeNumbers(elementTypeOf(tensor), bytes));
            for (const double number : numbers) {
                if (result.first.size() < mostShown)
                    result.first.push_back(number);
                if (!std::isfinite(number)) {
                    ++result.nonFinite;
                    continue;
                }
                ++result.finite;
                ++(number == 0 ? result.zeros : counts[std::ilogb(number) - lowestExponent]);
                result.min = std::min(result.min, number);
                result.max = std::max(result.max, number);
                sum += number;
                squares += number * number;
            }
            return job.checkpoint();
        }));
    for (int index = 0; index < std::ssize(counts); ++index)
        if (counts[index] > 0)
            result.byExponent[index + lowestExponent] = counts[index];
    const auto count = static_cast<double>(std::max<std::uint64_t>(result.finite, 1));
    result.mean = sum / count;
    result.deviation = std::sqrt(std::max(0.0, (squares / count) - (result.mean * result.mean)));
    return result;
}

} // namespace halfscope
