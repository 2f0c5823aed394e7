#include "core/inputs/sample_fit.h"

#include "core/model/typed_fields.h"

namespace halfscope {

Result<Array> fitArray(Array array, const ValueType& wanted) {
    Shape found;
    for (const std::int64_t dim : array.shape)
        found.push_back({dim});
    const auto fits = [](const Dim& have, const Dim& want) { return !want.isFixed() || have == want; };
    if (wanted.shape && !std::ranges::equal(found, *wanted.shape, fits))
        return fail("expected shape [{}], found [{}]", describeShape(wanted.shape), describeShape(found));
    if (array.type == wanted.element)
        return array;
    if (array.type == ElementType::String || wanted.element == ElementType::String)
        return fail("expected {}, found {}", nameOf(wanted.element), nameOf(array.type));
    return within(formatted("expected {}, found {}", nameOf(wanted.element), nameOf(array.type)),
                  decodeNumbers(array.type, array.bytes).and_then([&](const std::vector<double>& numbers) {
                      return makeArray(wanted.element, array.shape, numbers);
                  }));
}

std::vector<ValueId> neededInputs(const Model& model) {
    std::vector<ValueId> needed = model.requiredInputs();
    std::erase_if(needed, [&](ValueId input) {
        const ValueType::Kind kind = model.values[input].type.kind;
        return kind == ValueType::Kind::Optional || kind == ValueType::Kind::OptionalSequence;
    });
    return needed;
}

Result<Sample> fitSample(const Model& model, Sample found) {
    const std::vector<ValueId> needed = neededInputs(model);
    const auto nameOfInput = [&](ValueId input) { return model.values[input].name; };
    for (const ValueId input : needed)
        if (!found.contains(nameOfInput(input)))
            return fail("input '{}' is missing: expected {}, found {}", model.values[input].id,
                        quotedNames(needed | std::views::transform(nameOfInput)),
                        quotedNames(found | std::views::keys));
    Sample sample;
    for (const ValueId id : model.graphs[mainGraph].inputs) {
        const Value& input = model.values[id];
        if (const auto array = found.find(input.name); array != found.end()) {
            HS_ASSIGN(sample[array->first],
                      within(formatted("input '{}'", input.id), fitArray(std::move(array->second), input.type)));
        }
    }
    return sample;
}

} // namespace halfscope
