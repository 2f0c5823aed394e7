#include "core/target/targets.h"

namespace halfscope {
namespace {

class CpuTarget final : public Target {
public:
    explicit CpuTarget(const Release& itsRelease) : Target(itsRelease), m_gpu(named("cuda", itsRelease.name)) {
        provider = "CPUExecutionProvider";
        kernels = &release.cpuKernels;
        attendsWithCache = release.name != "1.26";
    }

    [[nodiscard]] bool runs(const Signature& signature) const override { return release.runsOnCpu(signature); }
    [[nodiscard]] const Target& gpu() const override { return m_gpu; }

private:
    const Target& m_gpu;
};

} // namespace

std::unique_ptr<Target> makeCpuTarget(const Release& release) {
    return std::make_unique<CpuTarget>(release);
}

} // namespace halfscope
