#include "core/ranges/range_json.h"

#include "core/base/json_numbers.h"

namespace halfscope {

Json tensorToJson(const TensorProfile& tensor) {
    const Range& range = tensor.range;
    Json json{{"min", finiteOrNull(range.min)},
              {"max", finiteOrNull(range.max)},
              {"smallest", finiteOrNull(range.smallest)},
              {"count", range.count},
              {"nan", range.nan},
              {"inf", range.inf},
              {"zero", range.zero},
              {"fp16_underflow", range.vanishing}};
    if (!tensor.exponents.counts.empty())
        json["histogram"] = {{"first_exponent", tensor.exponents.first}, {"counts", tensor.exponents.counts}};
    if (const Extents* largest = tensor.largestShape()) {
        json["shape"] = *largest;
        json["shapes"] = tensor.shapes;
    }
    if (!tensor.peakSample.empty())
        json["peak_sample"] = tensor.peakSample;
    return json;
}

Result<TensorProfile> tensorFromJson(const Json& json) {
    const auto number = [&](const char* key, float fallback) {
        return json.at(key).is_null() ? fallback : json.at(key).get<float>();
    };
    const auto count = [&](const char* key) { return wholeNumber<std::uint64_t>(json.at(key)); };
    TensorProfile tensor{{number("min", Range::infinity), number("max", -Range::infinity),
                          number("smallest", Range::infinity), count("count"), count("nan"), count("inf"),
                          count("zero"), count("fp16_underflow")}};
    if (json.contains("histogram"))
        tensor.exponents = {wholeNumber<int>(json["histogram"].at("first_exponent")),
                            wholeNumbers<std::uint64_t>(json["histogram"].at("counts"))};
    if (tensor.exponents.first < -Histogram::bias ||
        tensor.exponents.first + std::ssize(tensor.exponents.counts) > Histogram::bias + 1)
        return fail("its histogram reaches past the exponents of float32");
    if (json.contains("shapes"))
        std::ranges::transform(json["shapes"].get_ref<const Json::array_t&>(), std::back_inserter(tensor.shapes),
                               wholeNumbers<std::int64_t>);
    else if (json.contains("shape"))
        tensor.shapes.push_back(wholeNumbers<std::int64_t>(json["shape"]));
    tensor.peakSample = json.value("peak_sample", "");
    return tensor;
}

Result<> checkTensorKeys(const Json& json) {
    HS_TRY(checkKeys(json, "a tensor",
                     {"min", "max", "smallest", "count", "nan", "inf", "zero", "fp16_underflow", "histogram", "shape",
                      "shapes", "peak_sample"}));
    return checkKeysAt(json, "histogram", {"first_exponent", "counts"});
}

} // namespace halfscope
