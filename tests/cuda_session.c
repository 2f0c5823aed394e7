// Loads and runs models on the CUDA provider of the ONNX Runtime library that its first argument names. The second is
// the runtime's log level. cuda_stand_ins.py sends it these lines:
//
//     config KEY VALUE    a config entry for the next session
//     load LEVEL FILE     opens a session at that graph optimization level, and prints "node NAME" for each node
//     size NUMBER NAME    the size of an open dimension
//     run                 runs the session on inputs of zeros
//
// It answers each on standard error, where the runtime logs, with "session done" or "session failed REASON".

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

static OrtStatus* makeZeros(size_t input, OrtValue** zeros) {
    OrtTypeInfo* info;
    const OrtTensorTypeAndShapeInfo* tensor;
    ONNXTensorElementDataType type;
    size_t rank, bytes;
    int64_t shape[mostAxes];
    const char* names[mostAxes];
    void* data;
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
    TRY(api->CreateTensorAsOrtValue(allocator, shape, rank, type, zeros));
    TRY(api->GetTensorMutableData(*zeros, &data));
    TRY(api->GetTensorSizeInBytes(*zeros, &bytes));
    memset(data, 0, bytes);
    return NULL;
}

static OrtStatus* run(void) {
    char *inputNames[mostTensors], *outputNames[mostTensors];
    OrtValue *inputs[mostTensors] = {NULL}, *outputs[mostTensors] = {NULL};
    size_t inputCount, outputCount;
    TRY(api->SessionGetInputCount(session, &inputCount));
    TRY(api->SessionGetOutputCount(session, &outputCount));
    if (inputCount > mostTensors || outputCount > mostTensors)
        return api->CreateStatus(ORT_INVALID_ARGUMENT, "the model has too many inputs or outputs");
    for (size_t index = 0; index < inputCount; ++index) {
        TRY(api->SessionGetInputName(session, index, allocator, &inputNames[index]));
        TRY(makeZeros(index, &inputs[index]));
    }
    for (size_t index = 0; index < outputCount; ++index)
        TRY(api->SessionGetOutputName(session, index, allocator, &outputNames[index]));
    OrtStatus* outcome = api->Run(session, NULL, (const char* const*)inputNames, (const OrtValue* const*)inputs,
                                  inputCount, (const char* const*)outputNames, outputCount, outputs);
    for (size_t index = 0; index < mostTensors; ++index) {
        api->ReleaseValue(inputs[index]);
        api->ReleaseValue(outputs[index]);
    }
    return outcome;
}

static OrtStatus* obey(char* line) {
    const char* command = strtok(line, " \n");
    const char* word = strtok(NULL, " \n");
    const char* rest = strtok(NULL, "\n");
    if (strcmp(command, "config") == 0)
        return api->AddSessionConfigEntry(options, word, rest);
    if (strcmp(command, "load") == 0)
        return load(atoi(word), rest);
    if (strcmp(command, "run") == 0)
        return run();
    const int index = findSize(rest);
    sizes[index].name = strdup(rest);
    sizes[index].number = atoll(word);
    return NULL;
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
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        const OrtStatus* status = obey(line);
        if (!status) {
            fputs("session done\n", stderr);
            continue;
        }
        char* reason = strdup(api->GetErrorMessage(status));
        for (char* end; (end = strchr(reason, '\n'));)
            *end = ' ';
        fprintf(stderr, "session failed %s\n", reason);
    }
    _Exit(0); // Taking the provider down is slow, and shows nothing.
}
