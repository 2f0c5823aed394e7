// Loads and runs models on the CUDA provider of the ONNX Runtime library that its first argument names. The second is
// the runtime's log level. cuda_stand_ins.py sends it these lines:
//
//     config KEY VALUE    a config entry for the next session
//     load LEVEL FILE     opens a session at that graph optimization level, and prints "node NAME" for each node
//     size NUMBER NAME    the size of an open dimension
//     run                 runs the session on inputs of zeros
//
// It answers all but `size` on standard error, where the runtime logs: "session done" or "session failed REASON".

#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRY(call)                                                                                                      \
    for (OrtStatus* status = (call); status;)                                                                          \
    return status

enum { mostTensors = 1024, mostAxes = 16, mostSizes = 256 };

static const OrtApi* api;
static OrtEnv* environment;
static OrtAllocator* allocator;
static OrtSessionOptions* options;
static OrtSession* session;
static int logLevel;

static struct {
    char* name;
    int64_t number;
} sizes[mostSizes];

/// The place of a named size, or else the first free one.
static int findSize(const char* name) {
    int index = 0;
    while (index + 1 < mostSizes && sizes[index].name && strcmp(sizes[index].name, name) != 0)
        ++index;
    return index;
}

static OrtStatus* printNodes(void) {
    const OrtEpAssignedSubgraph* const* parts;
    size_t partCount;
    TRY(api->Session_GetEpGraphAssignmentInfo(session, &parts, &partCount));
    for (size_t part = 0; part < partCount; ++part) {
        const OrtEpAssignedNode* const* nodes;
        size_t count;
        TRY(api->EpAssignedSubgraph_GetNodes(parts[part], &nodes, &count));
        for (size_t node = 0; node < count; ++node) {
            const char* name;
            TRY(api->EpAssignedNode_GetName(nodes[node], &name));
            fprintf(stderr, "node %s\n", name);
        }
    }
    return NULL;
}

static OrtStatus* load(GraphOptimizationLevel level, const char* file) {
    OrtSessionOptions* own = options;
    OrtCUDAProviderOptionsV2* cuda;
    api->ReleaseSession(session);
    session = NULL;
    TRY(api->CreateSessionOptions(&options));
    TRY(api->SetSessionLogSeverityLevel(own, logLevel));
    TRY(api->SetSessionGraphOptimizationLevel(own, level));
    TRY(api->SetIntraOpNumThreads(own, 1));
    TRY(api->AddSessionConfigEntry(own, "session.record_ep_graph_assignment_info", "1"));
    TRY(api->CreateCUDAProviderOptions(&cuda));
    TRY(api->SessionOptionsAppendExecutionProvider_CUDA_V2(own, cuda));
    TRY(api->CreateSession(environment, file, own, &session));
    return printNodes();
}

static OrtStatus* makeZeros(size_t input, OrtValue** zeros, void** data) {
    OrtTypeInfo* info;
    const OrtTensorTypeAndShapeInfo* tensor;
    ONNXTensorElementDataType type;
    size_t rank, bytes = sizeof(double);
    int64_t shape[mostAxes];
    const char* names[mostAxes];
    const OrtMemoryInfo* host;
    TRY(api->SessionGetInputTypeInfo(session, input, &info));
    TRY(api->CastTypeInfoToTensorInfo(info, &tensor));
    TRY(api->GetTensorElementType(tensor, &type));
    TRY(api->GetDimensionsCount(tensor, &rank));
    TRY(api->GetDimensions(tensor, shape, rank));
    TRY(api->GetSymbolicDimensions(tensor, names, rank));
    for (size_t axis = 0; axis < rank; ++axis) {
        if (shape[axis] >= 0)
            continue;
        if (!sizes[findSize(names[axis])].name)
            return api->CreateStatus(ORT_INVALID_ARGUMENT, "no size was given for an open dimension");
        shape[axis] = sizes[findSize(names[axis])].number;
    }
    for (size_t axis = 0; axis < rank; ++axis)
        bytes *= shape[axis];
    *data = calloc(bytes, 1);
    TRY(api->AllocatorGetInfo(allocator, &host));
    return api->CreateTensorWithDataAsOrtValue(host, *data, bytes, shape, rank, type, zeros);
}

static OrtStatus* run(void) {
    char *inputNames[mostTensors], *outputNames[mostTensors];
    OrtValue *inputs[mostTensors] = {NULL}, *outputs[mostTensors] = {NULL};
    void* data[mostTensors] = {NULL};
    size_t inputCount, outputCount;
    TRY(api->SessionGetInputCount(session, &inputCount));
    TRY(api->SessionGetOutputCount(session, &outputCount));
    if (inputCount > mostTensors || outputCount > mostTensors)
        return api->CreateStatus(ORT_INVALID_ARGUMENT, "the model has too many inputs or outputs");
    for (size_t index = 0; index < inputCount; ++index) {
        TRY(api->SessionGetInputName(session, index, allocator, &inputNames[index]));
        TRY(makeZeros(index, &inputs[index], &data[index]));
    }
    for (size_t index = 0; index < outputCount; ++index)
        TRY(api->SessionGetOutputName(session, index, allocator, &outputNames[index]));
    OrtStatus* outcome = api->Run(session, NULL, (const char* const*)inputNames, (const OrtValue* const*)inputs,
                                  inputCount, (const char* const*)outputNames, outputCount, outputs);
    for (size_t index = 0; index < mostTensors; ++index) {
        api->ReleaseValue(inputs[index]);
        api->ReleaseValue(outputs[index]);
        free(data[index]);
    }
    return outcome;
}

static void answer(const OrtStatus* status) {
    if (!status) {
        fputs("session done\n", stderr);
        return;
    }
    char* reason = strdup(api->GetErrorMessage(status));
    for (char* end; (end = strchr(reason, '\n'));)
        *end = ' ';
    fprintf(stderr, "session failed %s\n", reason);
}

static void setSize(const char* name, int64_t number) {
    const int index = findSize(name);
    sizes[index].name = strdup(name);
    sizes[index].number = number;
}

static void obey(char* line) {
    const char* command = strtok(line, " \n");
    const char* word = strtok(NULL, " \n");
    const char* rest = strtok(NULL, "\n");
    if (strcmp(command, "config") == 0)
        answer(api->AddSessionConfigEntry(options, word, rest));
    else if (strcmp(command, "load") == 0)
        answer(load(atoi(word), rest));
    else if (strcmp(command, "size") == 0)
        setSize(rest, atoll(word));
    else
        answer(run());
}

int main(int count, char** arguments) {
    void* library = dlopen(arguments[1], RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    api = ((__typeof__(OrtGetApiBase)*)dlsym(library, "OrtGetApiBase"))()->GetApi(ORT_API_VERSION);
    logLevel = atoi(arguments[2]);
    if (api->CreateEnv(logLevel, "test", &environment) || api->GetAllocatorWithDefaultOptions(&allocator) ||
        api->CreateSessionOptions(&options))
        return 1;
    char* line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;)
        obey(line);
    _Exit(0); // Taking the provider down is slow, and shows nothing.
}
