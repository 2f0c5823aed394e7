#include "core/ranges/range_json.h"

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
    TensorProfile tensor{{number("min", Range::infinity), number("max", -Range::infinity),
                          number("smallest", Range::infinity), json.at("count"), json.at("nan"), json.at("inf"),
                          json.at("zero"), json.at("fp16_underflow")}};
    if (json.contains("histogram"))
        tensor.exponents = {json["histogram"].at("first_exponent"),
                            json["histogram"].at("counts").get<std::vector<std::uint64_t>>()};
    if (tensor.exponents.first < -Histogram::bias ||
        tensor.exponents.first + std::ssize(tensor.exponents.counts) > Histogram::bias + 1)
        return fail("its histogram reaches past the exponents of float32");
    if (json.contains("shapes"))
        tensor.shapes = json["shapes"].get<std::vector<Extents>>();
    else if (json.contains("shape"))
        tensor.shapes.push_back(json["shape"].get<Extents>());
    tensor.peakSample = json.value("peak_sample", "");
    return tensor;
}

} // namespace halfscope
