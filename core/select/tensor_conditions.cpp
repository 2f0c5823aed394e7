#include "core/select/tensor_conditions.h"

#include "core/base/saved_json.h"
#include "core/base/text.h"

#include <re2/re2.h>

namespace halfscope {

namespace {

/// An open dimension is -1, and meets only the condition "-1".
using NumberTest = std::function<bool(std::int64_t)>;

Result<NumberTest> parseNumberTest(const Json& json) {
    static const RE2 form(R"(\s*(?:%\s*([1-9]\d*))?\s*(==|!=|>=|<=|>|<)?\s*(-?\d+)\s*)");
    const std::string text = json.is_string() ? json.get<std::string>() : dumpJson(json);
    std::optional<std::int64_t> modulus;
    std::string relation;
    std::int64_t bound = 0;
    if (!RE2::FullMatch(text, form, &modulus, &relation, &bound))
        return fail("'{}' is no condition such as 3, >=3 or %32==0", printable(text));
    return [=](std::int64_t number) {
        if (number < 0 && bound >= 0)
            return false;
        number = modulus ? number % *modulus : number;
        if (number == bound)
            return relation.empty() || (relation.ends_with('=') && relation != "!=");
        return relation == "!=" || relation.starts_with(number < bound ? '<' : '>');
    };
}

Result<std::int64_t> parseIndex(const std::string& text) {
    std::int32_t index = 0;
    if (!RE2::FullMatch(text, R"((-?\d+))", &index))
        return fail("'{}' is no index", printable(text));
    return index;
}

template <typename Item>
const Item* itemAt(const std::vector<Item>& items, std::int64_t index) {
    index += index < 0 ? std::ssize(items) : 0;
    return index >= 0 && index < std::ssize(items) ? &items[index] : nullptr;
}

/// "f32", "bf16", "i64", "ui8".
std::string mlirNameOf(ElementType type) {
    std::string name = type == ElementType::Bool ? "i1" : nameOf(type);
    RE2::Replace(&name, "float", "f");
    RE2::Replace(&name, "int", "i");
    return name;
}

} // namespace

Result<TensorConditions> TensorConditions::parse(const std::string& json) {
    TensorConditions conditions;
    const Json all = json.empty() ? Json::object() : Json::parse(json, nullptr, false);
    if (!all.is_object() || !std::ranges::all_of(all, &Json::is_object))
        return fail("expected an object for each tensor's index");
    for (const auto& [key, tensor] : all.items()) {
        HS_ASSIGN(const std::int64_t index, parseIndex(key));
        HS_TRY(checkKeys(tensor, "a tensor's condition", {"type", "rank", "dims"}));
        const auto add = [&](const Test& test) { conditions.m_tests.emplace_back(index, test); };
        if (tensor.contains("type"))
            add([name = tensor["type"]](const ValueType& type) { return name == mlirNameOf(type.element); });
        if (tensor.contains("rank")) {
            HS_ASSIGN(const NumberTest test, parseNumberTest(tensor["rank"]));
            add([test](const ValueType& type) { return type.shape && test(std::ssize(*type.shape)); });
        }
        const Json dims = tensor.value("dims", Json::object());
        for (const auto& [axisKey, condition] : dims.items()) {
            HS_ASSIGN(const std::int64_t axis, parseIndex(axisKey));
            HS_ASSIGN(const NumberTest test, parseNumberTest(condition));
            add([axis, test](const ValueType& type) {
                const Dim* dim = type.shape ? itemAt(*type.shape, axis) : nullptr;
                return dim && test(dim->size);
            });
        }
    }
    return conditions;
}

bool TensorConditions::holdFor(const Model& model, const std::vector<ValueId>& values) const {
    return std::ranges::all_of(m_tests, [&](const auto& test) {
        const ValueId* value = itemAt(values, test.first);
        return value && *value != none<ValueId> && test.second(model.values[*value].type);
    });
}

} // namespace halfscope
