// Stands between ONNX Runtime and the plugin that $HALFSCOPE_PLUGIN names, and prints each kernel that the plugin
// registers. The runtime has no call that lists them.

#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { slotCount = 64, elementTypeCount = 32, roomForLaterCalls = 1024 };

static const OrtApiBase* runtime;
static const OrtEpApi* real;
static void* plugin;

// The plugin is newer than our header, so the copies of the tables are longer than the header says.
static struct {
    OrtApi calls;
    char later[roomForLaterCalls];
} api;
static struct {
    OrtEpApi calls;
    char later[roomForLaterCalls];
} providerApi;

static OrtStatus* addTypeConstraint(OrtKernelDefBuilder* builder, const char* variable, const OrtDataType* const* types,
                                    size_t count) {
    printf("constraint %s", variable);
    for (int element = 1; element < elementTypeCount; ++element) {
        const OrtDataType* tensor = NULL;
        api.calls.ReleaseStatus(real->GetTensorDataType(element, &tensor));
        for (size_t index = 0; index < count; ++index)
            if (types[index] == tensor)
                printf(" %d", element);
    }
    puts("");
    return real->KernelDefBuilder_AddTypeConstraint(builder, variable, types, count);
}

static void printHostSlots(const OrtKernelDef* kernel, __typeof__(real->KernelDef_GetInputMemType) memoryOf) {
    const char* separator = "";
    printf("\t");
    for (int slot = 0; slot < slotCount; ++slot) {
        OrtMemType memory = OrtMemTypeDefault;
        api.calls.ReleaseStatus(memoryOf(kernel, slot, &memory));
        if (memory == OrtMemTypeCPUInput || memory == OrtMemTypeCPUOutput) {
            printf("%s%d", separator, slot);
            separator = ",";
        }
    }
}

static OrtStatus* addKernel(OrtKernelRegistry* registry, const OrtKernelDef* kernel, OrtKernelCreateFunc create,
                            void* state) {
    int first = 0, last = 0;
    api.calls.ReleaseStatus(real->KernelDef_GetSinceVersion(kernel, &first, &last));
    printf("kernel %s\t%s\t%d\t%d", real->KernelDef_GetDomain(kernel), real->KernelDef_GetOperatorType(kernel), first,
           last);
    printHostSlots(kernel, real->KernelDef_GetInputMemType);
    printHostSlots(kernel, real->KernelDef_GetOutputMemType);
    puts("");
    fflush(stdout);
    return real->KernelRegistry_AddKernel(registry, kernel, create, state);
}

static const OrtEpApi* getProviderApi(void) {
    return &providerApi.calls;
}

static const OrtApi* getApi(uint32_t version) {
    const OrtApi* given = runtime->GetApi(version);
    if (!given)
        return NULL;
    real = given->GetEpApi();
    memcpy(&api, given, sizeof api);
    memcpy(&providerApi, real, sizeof providerApi);
    api.calls.GetEpApi = getProviderApi;
    providerApi.calls.KernelDefBuilder_AddTypeConstraint = addTypeConstraint;
    providerApi.calls.KernelRegistry_AddKernel = addKernel;
    return &api.calls;
}

OrtStatus* CreateEpFactories(const char* name, const OrtApiBase* base, const OrtLogger* logger,
                             OrtEpFactory** factories, size_t room, size_t* count) {
    static OrtApiBase ours;
    runtime = base;
    ours = (OrtApiBase){getApi, base->GetVersionString};
    plugin = dlopen(getenv("HALFSCOPE_PLUGIN"), RTLD_NOW);
    if (!plugin)
        return base->GetApi(ORT_API_VERSION)->CreateStatus(ORT_FAIL, dlerror());
    return ((CreateEpApiFactoriesFn)dlsym(plugin, "CreateEpFactories"))(name, &ours, logger, factories, room, count);
}

OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
    return ((ReleaseEpApiFactoryFn)dlsym(plugin, "ReleaseEpFactory"))(factory);
}
