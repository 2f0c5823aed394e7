#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

namespace halfscope {

/// The id that names nothing.
template <typename Id>
inline constexpr Id none{std::numeric_limits<std::uint32_t>::max()};

template <typename T>
void sortUnique(std::vector<T>& items) {
    std::ranges::sort(items);
    items.erase(std::ranges::unique(items).begin(), items.end());
}

/// A vector that only its own kind of id can index.
template <typename Id, typename T>
class IdVector {
public:
    IdVector() = default;
    explicit IdVector(std::size_t count, const T& value = {}) : m_items(count, value) {}

    T& operator[](Id id) { return m_items[static_cast<std::size_t>(id)]; }
    const T& operator[](Id id) const { return m_items[static_cast<std::size_t>(id)]; }

    Id add(T item) {
        m_items.push_back(std::move(item));
        return static_cast<Id>(m_items.size() - 1);
    }

    [[nodiscard]] auto ids() const {
        return std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(m_items.size())) |
               std::views::transform([](std::uint32_t index) { return static_cast<Id>(index); });
    }

    [[nodiscard]] std::size_t size() const { return m_items.size(); }
    [[nodiscard]] bool empty() const { return m_items.empty(); }
    auto begin() { return m_items.begin(); }
    auto end() { return m_items.end(); }
    [[nodiscard]] auto begin() const { return m_items.begin(); }
    [[nodiscard]] auto end() const { return m_items.end(); }

private:
    // std::vector<bool> hands out no references.
    std::conditional_t<std::is_same_v<T, bool>, std::deque<bool>, std::vector<T>> m_items;
};

} // namespace halfscope
