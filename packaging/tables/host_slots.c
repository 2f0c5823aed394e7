// Asks ONNX Runtime which arguments of a kernel stay in host memory. Its Python module does not say.

#include <onnxruntime_c_api.h>
#include <string.h>

enum { firstVersionWithKernelDefs = 24 };

/// 1 for a host slot, 0 for a device slot, -1 if `kernel` is not a definition of `op` or the call fails.
int isHostSlot(const OrtApiBase* runtime, const OrtKernelDef* kernel, const char* op, int isOutput, size_t slot) {
    const OrtEpApi* api = runtime->GetApi(firstVersionWithKernelDefs)->GetEpApi();
    OrtMemType memory = OrtMemTypeDefault;
    if (strcmp(api->KernelDef_GetOperatorType(kernel), op) != 0 ||
        (isOutput ? api->KernelDef_GetOutputMemType : api->KernelDef_GetInputMemType)(kernel, slot, &memory))
        return -1;
    return memory == OrtMemTypeCPUInput || memory == OrtMemTypeCPUOutput;
}
