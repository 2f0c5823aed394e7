#pragma once

#include "core/base/result.h"

#include <deque>
#include <vector>

namespace halfscope {

/// A value in a Python pickle. A call is only noted, and never made.
struct Pickled {
    enum class Kind : std::uint8_t {
        Other,   ///< None, a boolean or a float.
        Integer, ///< In `number`.
        Text,    ///< In `text`.
        Global,  ///< `text` is "module.name".
        Tuple,   ///< Of `parts`.
        Dict,    ///< `parts` are keys and values in turn.
        Call,    ///< `parts` are the function and the tuple of its arguments.
    };

    Kind kind = Kind::Other;
    std::int64_t number = 0;
    std::string text;
    std::vector<const Pickled*> parts;
};

struct Pickle {
    std::deque<Pickled> values;
    const Pickled* root = nullptr;
};

/// Reads the part of protocol 2 that torch.save uses for a tensor. A persistent id stands for itself.
/// The values point at each other, so they are filled in where they stay.
Result<> parsePickle(std::string_view bytes, Pickle& pickle);

} // namespace halfscope
