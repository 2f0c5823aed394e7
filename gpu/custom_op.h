#pragma once

#include "gpu/tensor_view.h"

namespace halfscope {

/// An operator of ours in the runtime. It has one integer attribute.
class CustomOp : public OrtCustomOp {
public:
    using Compute = std::function<Result<>(OrtKernelContext* context, std::int64_t attribute, const TensorView& input)>;

    static constexpr const char* cpu = "CPUExecutionProvider";
    static constexpr const char* cuda = "CUDAExecutionProvider";

    /// The operator behind the probe nodes, for one provider. It takes any tensor and has no output.
    static CustomOp probe(const Runtime& runtime, const char* provider, Compute compute);
    /// Like a probe on the CPU, with any number of inputs. `compute` is given the first.
    static CustomOp witness(const Runtime& runtime, Compute compute);
    /// Rounds float32 through half precision, on the CPU.
    static CustomOp round(const Runtime& runtime);
    /// See RunnableModel::disturbOp. It runs on the CPU.
    static CustomOp disturb(const Runtime& runtime);

private:
    struct Description {
        const char* name;
        const char* attribute;
        const char* provider;
        std::size_t outputs;
        ONNXTensorElementDataType type;
        OrtCustomOpInputOutputCharacteristic inputs = INPUT_OUTPUT_REQUIRED;
    };

    struct Kernel {
        const CustomOp* op;
        std::int64_t attribute;
    };

    CustomOp(Runtime runtime, const Description& description, Compute compute);
    static const CustomOp& self(const OrtCustomOp* op) { return *static_cast<const CustomOp*>(op); }
    Result<> run(OrtKernelContext* context, std::int64_t attribute) const;

    Runtime m_runtime;
    Description m_description;
    Compute m_compute;
};

} // namespace halfscope
