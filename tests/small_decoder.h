#pragma once

// Decoders in ONNX's text format. Their inputs and modules have names that give nothing away.

#include <format>
#include <string>

namespace halfscope::test {

inline constexpr int decoderLayers = 8;

/// Layer N reads the stream `hN` and the cache `aN`, and makes `hN+1` and `bN`. Tensors and scopes start with `prefix`.
inline std::string decoderNodes(const std::string& prefix) {
    std::string text = std::format(R"(
        ["/{0}net/e/0"] {0}h0 = Neg(x)
        ["/{0}net/p/0"] {0}angle = Abs(where) ["/{0}net/p/1"] {0}wave = Cos({0}angle)
        ["/{0}net/q"] {0}shut = Neg(open) ["/{0}net/r"] {0}bias = Exp({0}shut) )",
                                   prefix);
    for (int layer = 0; layer < decoderLayers; ++layer)
        text += std::format(R"(
            ["/{0}net/u.{1}/0"] {0}q{1} = Mul({0}h{1}, {0}wave)
            ["/{0}net/u.{1}/1"] {0}b{1} = Concat<axis = 1>(a{1}, {0}q{1})
            ["/{0}net/u.{1}/2"] {0}t{1} = Transpose<perm = [0, 2, 1]>({0}b{1})
            ["/{0}net/u.{1}/3"] {0}s{1} = MatMul({0}q{1}, {0}t{1})
            ["/{0}net/u.{1}/4"] {0}m{1} = Add({0}s{1}, {0}bias)
            ["/{0}net/u.{1}/5"] {0}w{1} = Softmax({0}m{1})
            ["/{0}net/u.{1}/6"] {0}v{1} = MatMul({0}w{1}, {0}b{1})
            ["/{0}net/u.{1}/7"] {0}h{2} = Add({0}h{1}, {0}v{1}) )",
                            prefix, layer, layer + 1);
    return text + std::format(R"(["/{0}net/z"] {0}y = Tanh({0}h{1}) )", prefix, decoderLayers);
}

/// ", float[1, 3, 4] a0, float[1, 3, 4] a1" and so on.
inline std::string decoderCaches(const std::string& declaration) {
    std::string text;
    for (int layer = 0; layer < decoderLayers; ++layer)
        text += std::format(", {}{}", declaration, layer);
    return text;
}

inline std::string decoderAround(const std::string& nodes, const std::string& moreInputs = "") {
    return "g (float[1, 2, 4] x, float[2, 4] where, float[2, 5] open" + moreInputs + decoderCaches("float[1, 3, 4] a") +
           ") => (float[1, 2, 4] y" + decoderCaches("float[1, 5, 4] b") + ") {" + nodes + "}";
}

inline std::string smallDecoder() {
    return decoderAround(decoderNodes(""));
}

/// Two decoders as the branches of one If, as exporters merge the first step with the later ones.
inline std::string mergedDecoder() {
    const auto branch = [](const std::string& prefix) {
        return prefix + " () => (" + prefix + "y" + decoderCaches(prefix + "b") + ") {" + decoderNodes(prefix) + "}";
    };
    return decoderAround("[merged] y" + decoderCaches("b") + " = If(later) <then_branch = " + branch("T") +
                             ", else_branch = " + branch("E") + ">",
                         ", bool later");
}

} // namespace halfscope::test
