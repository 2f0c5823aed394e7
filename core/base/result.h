#pragma once

#include "core/base/formatted.h"

#include <tl/expected.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace halfscope {

struct Error {
    enum class Kind : std::uint8_t { Failed, Cancelled };

    std::string message;
    Kind kind = Kind::Failed;

    [[nodiscard]] bool isCancellation() const { return kind == Kind::Cancelled; }

    /// The same error, with the place where it happened in front.
    [[nodiscard]] Error within(std::string_view place) const {
        return isCancellation() ? *this : Error{formatted("{}: {}", place, message)};
    }
};

template <typename T = void>
using Result = tl::expected<T, Error>;

using Failure = tl::unexpected<Error>;

template <typename... Arguments>
[[nodiscard]] Failure fail(std::format_string<Arguments...> text, Arguments&&... arguments) {
    return Failure(Error{formatted(text, std::forward<Arguments>(arguments)...)});
}

[[nodiscard]] inline Failure cancelled() {
    return Failure(Error{"cancelled", Error::Kind::Cancelled});
}

template <typename T>
[[nodiscard]] Result<T> within(std::string_view place, Result<T> result) {
    if (!result)
        return Failure(result.error().within(place));
    return result;
}

} // namespace halfscope

/// Returns the error of a Result to the caller, if it holds one.
#define HS_TRY(...)                                                                                                    \
    do {                                                                                                               \
        if (auto hsTried = (__VA_ARGS__); !hsTried)                                                                    \
            return ::halfscope::Failure(std::move(hsTried.error()));                                                   \
    } while (false)

#define HS_JOIN_TOKENS(left, right) left##right
#define HS_JOIN(left, right) HS_JOIN_TOKENS(left, right)

/// Like HS_TRY, and moves the value into `target`, which may be a declaration.
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot stand in parentheses.
#define HS_ASSIGN(target, ...)                                                                                         \
    auto HS_JOIN(hsResult, __LINE__) = (__VA_ARGS__);                                                                  \
    if (!HS_JOIN(hsResult, __LINE__))                                                                                  \
        return ::halfscope::Failure(std::move(HS_JOIN(hsResult, __LINE__).error()));                                   \
    target = std::move(*HS_JOIN(hsResult, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
