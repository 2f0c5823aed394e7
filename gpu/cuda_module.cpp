#include "gpu/cuda_module.h"

#include "core/base/draws.h"
#include "core/ranges/kernels.h"
#include "core/ranges/profile.h"
#include "gpu/platform.h"

#include <bit>

namespace halfscope {

namespace {

/// Random bits, which hold NaNs and subnormal numbers in every type, with each type's edges among them.
std::vector<std::uint32_t> hardVector() {
    constexpr std::size_t length = 70'001;
    constexpr std::array<std::uint32_t, 12> edges{0,          0x80000000, 0x7F800000, 0xFF800000,
                                                  0x7FC00000, 1,          0x7F7FFFFF, 0x33000000,
                                                  0x33000001, 0xFC007C00, 0x7BFF0001, 0x7F80FF80};
    Draws draws(1);
    std::vector<std::uint32_t> bits(length);
    for (std::size_t index = 0; index < length; ++index)
        bits[index] =
            index % 5 == 2 ? edges[index / 5 % edges.size()] : static_cast<std::uint32_t>(draws.below(0x1p32));
    return bits;
}

std::filesystem::path modulePath() {
    return programFolder() / Library::fileName("halfscope_cuda");
}

} // namespace

Result<> CudaModule::check(cuda::Problem problem) {
    return problem ? Result<>(fail("CUDA: {}", problem)) : Result<>();
}

bool CudaModule::isInstalled() {
    std::error_code ignored;
    return std::filesystem::exists(modulePath(), ignored);
}

Result<CudaModule> CudaModule::load() {
    const std::filesystem::path path = modulePath();
    HS_ASSIGN(const Library library, within("the CUDA module does not load", Library::open(path)));
    const auto entry = library.find<const cuda::Module*()>(cuda::Module::entryPoint);
    if (!entry)
        return fail("{} belongs to another version of Halfscope", path.string());

    CudaModule module(*entry());
    int count = 0;
    if (const cuda::Problem problem = module.api().countDevices(&count); problem || count == 0)
        return fail("no NVIDIA GPU with a driver for CUDA 12 was found{}", problem ? formatted(" ({})", problem) : "");
    for (int device = 0; device < count; ++device)
        HS_TRY(check(module.api().describeDevice(device, &module.m_devices.emplace_back())));
    return module;
}

Result<CudaModule::Slots> CudaModule::open(int device, std::size_t count) const {
    cuda::Slots* slots = nullptr;
    HS_TRY(check(m_api->open(device, std::max<std::size_t>(count, 1), &slots)));
    return Slots(slots, m_api->close);
}

Result<> CudaModule::checkItself(int device) const {
    const std::vector<std::uint32_t> bits = hardVector();
    const std::span<const std::byte> bytes = std::as_bytes(std::span(bits));
    HS_ASSIGN(const Slots slots, open(device, 1));
    const void* onDevice = nullptr;
    HS_TRY(check(m_api->upload(slots.get(), bytes.data(), bytes.size(), &onDevice)));

    for (const ElementType type : {ElementType::Float32, ElementType::Float16, ElementType::BFloat16}) {
        const std::size_t width = bitsOf(type) / 8;
        for (const auto& [start, count] : std::initializer_list<std::pair<std::size_t, std::size_t>>{
                 {0, 70'001}, {1, 69'997}, {3, 1025}, {2, 1}, {5, 31}}) {
            cuda::Measured measured{};
            HS_TRY(check(m_api->add(slots.get(), 0, static_cast<cuda::Element>(type),
                                    static_cast<const std::byte*>(onDevice) + (start * width), count, nullptr)));
            HS_TRY(check(m_api->collect(slots.get(), &measured)));
            ExponentCounts exponents{};
            const Range wanted = measure(type, bytes.subspan(start * width, count * width), &exponents);
            if (profileOf(measured, count) != TensorProfile{wanted, Histogram::of(exponents)})
                return fail("the range kernel failed its self-check on cuda:{}: for {} {} elements it disagrees with "
                            "the CPU, so its "
                            "results cannot be trusted. Use --device cpu, and report this",
                            device, count, nameOf(type));
        }
    }
    return {};
}

TensorProfile profileOf(const cuda::Measured& measured, std::uint64_t count) {
    return {{measured.min, measured.max, measured.smallest, count, measured.nan, measured.inf, measured.zero,
             measured.vanishing},
            Histogram::of(measured.byExponent)};
}

} // namespace halfscope
