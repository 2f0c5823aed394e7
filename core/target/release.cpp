#include "core/target/release.h"

namespace halfscope {
namespace {

constexpr std::string_view cpu126 =
#include "embedded/cpu-1.26.tsv.inc"
    ;
constexpr std::string_view cpu132 =
#include "embedded/cpu-1.32.tsv.inc"
    ;

} // namespace

const Release& Release::named(std::string_view name) {
    if (name == "1.26") {
        static const Release older{.name = "1.26", .newestOpset = 26, .cpuKernels = KernelTable(cpu126)};
        return older;
    }
    static const Release usual{.name = "1.32", .newestOpset = 28, .cpuKernels = KernelTable(cpu132)};
    return usual;
}

bool Release::runsOnCpu(Signature signature) const {
    if (findKernel(cpuKernels, signature).kernel)
        return true;
    const auto isFloat16 = [](const SlotType& type) {
        return type && type->first == ValueType::Kind::Tensor && type->second == ElementType::Float16;
    };
    if (!signature.node->bodies.empty() || std::ranges::none_of(signature.inputs, isFloat16))
        return false;
    for (auto* types : {&signature.inputs, &signature.outputs})
        std::ranges::replace_if(*types, isFloat16, SlotType({ValueType::Kind::Tensor, ElementType::Float32}));
    return findKernel(cpuKernels, signature).kernel != nullptr;
}

} // namespace halfscope
