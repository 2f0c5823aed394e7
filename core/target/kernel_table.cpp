#include "core/target/kernel_table.h"

#include "core/base/text.h"

#include <charconv>

namespace halfscope {
namespace {

constexpr unsigned maskBits = 64;

int toNumber(std::string_view text, int fallback) {
    std::from_chars(text.data(), text.data() + text.size(), fallback);
    return fallback;
}

std::uint64_t toSlots(std::string_view list) {
    std::uint64_t mask = 0;
    for (const std::string_view slot : split(list, ','))
        mask |= slot.empty() ? 0 : std::uint64_t{1} << toNumber(slot, 0);
    return mask;
}

/// "T=tensor(float),seq(tensor(int64))".
TypeConstraint toConstraint(std::string_view text) {
    TypeConstraint constraint{text.substr(0, text.find('='))};
    for (const std::string_view type : split(text.substr(text.find('=') + 1), ',')) {
        if (type.find("map(") != std::string_view::npos || type.starts_with("sparse"))
            continue;
        const std::size_t start = type.rfind('(') + 1;
        const ElementType element = elementTypeNamed(type.substr(start, type.find(')') - start));
        (type.find("seq(") != std::string_view::npos ? constraint.sequences : constraint.tensors) |=
            std::uint64_t{1} << static_cast<int>(element);
    }
    return constraint;
}

} // namespace

bool TypeConstraint::allows(ValueType::Kind kind, ElementType element) const {
    const bool isSequence = kind == ValueType::Kind::Sequence || kind == ValueType::Kind::OptionalSequence;
    const auto bit = static_cast<unsigned>(element);
    return element == ElementType::Unknown || (bit < maskBits && ((isSequence ? sequences : tensors) >> bit & 1) != 0);
}

KernelTable::KernelTable(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
        const std::vector<std::string_view> cells = split(line, '\t');
        const int first = cells.size() == 7 ? toNumber(cells[2], 0) : 0;
        if (first == 0)
            continue;
        // A kernel with no last version serves its first one only: a later schema may mean something else.
        Kernel kernel{first, toNumber(cells[3], first), {}, toSlots(cells[5]), toSlots(cells[6])};
        for (const std::string_view constraint : split(cells[4], ';'))
            if (!constraint.empty())
                kernel.constraints.push_back(toConstraint(constraint));
        m_kernels[{cells[0], cells[1]}].push_back(std::move(kernel));
    }
}

std::span<const Kernel> KernelTable::kernelsOf(std::string_view domain, std::string_view op) const {
    const auto found = m_kernels.find({domain, op});
    return found == m_kernels.end() ? std::span<const Kernel>() : found->second;
}

} // namespace halfscope
