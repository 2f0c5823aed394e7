// CUDA libraries that compute nothing, and refuse the launches that a real card refuses. cuda_stand_ins.py builds them.
// Each function returns CUDA's status. Trailing arguments that it does not use are left out.

#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { success = 0, outOfMemory = 2, invalidConfiguration = 9, noKernelImage = 209 };

static _Thread_local int lastError;

static int isSweeping(void) {
    return getenv("HALFSCOPE_STAND_IN_SWEEP") != NULL;
}

int cudaPeekAtLastError(void) {
    return lastError;
}

int cudaGetLastError(void) {
    const int error = lastError;
    lastError = success;
    return error;
}

const char* cudaGetErrorString(int error) {
    if (error == invalidConfiguration)
        return "invalid configuration argument";
    return error == noKernelImage ? "no kernel image is available for the device" : "error in a CUDA stand-in";
}

#define SAME_AS(original, name) extern __typeof__(original) name __attribute__((alias(#original)))

SAME_AS(cudaGetErrorString, cudaGetErrorName);

// The card

enum { warpSize = 32, mostThreads = 1024, deepestBlock = 64, tallestGrid = 65535, processors = 132 };
enum { plainSharedMemory = 48 << 10 };
static const size_t deviceMemory = (size_t)80 << 30;

/// The compute capability: 86 for 8.6.
static int capability(void) {
    const char* chosen = getenv("HALFSCOPE_STAND_IN_SM");
    return chosen ? atoi(chosen) : 90;
}

static int mostSharedMemory(void) {
    switch (capability()) {
    case 70: return 96 << 10;
    case 75: return 64 << 10;
    case 80: return 163 << 10;
    case 90:
    case 100: return 227 << 10;
    default: return 99 << 10;
    }
}

/// cudaDeviceProp, whose layout is fixed within a major version of CUDA.
typedef struct {
    char name[256];
    char identifiers[32];
    size_t totalGlobalMem, sharedMemPerBlock;
    int regsPerBlock, warpSize;
    size_t memPitch;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
    char clockAndConstantMemory[12];
    int major, minor;
    char textureAlignments[CUDA_MAJOR < 13 ? 20 : 16];
    int multiProcessorCount;
    char textureLimits[CUDA_MAJOR < 13 ? 232 : 216];
    int maxThreadsPerMultiProcessor;
    char cacheSupport[CUDA_MAJOR < 13 ? 12 : 16];
    size_t sharedMemPerMultiprocessor;
    char memorySupport[CUDA_MAJOR < 13 ? 48 : 40];
    size_t sharedMemPerBlockOptin;
    char rest[328];
} Properties;

_Static_assert(sizeof(Properties) == (CUDA_MAJOR < 13 ? 1032 : 1008), "the size of cudaDeviceProp");

int cudaGetDeviceProperties(Properties* properties) {
    *properties = (Properties){.name = "stand-in (no GPU)",
                               .totalGlobalMem = deviceMemory,
                               .sharedMemPerBlock = plainSharedMemory,
                               .regsPerBlock = 65536,
                               .warpSize = warpSize,
                               .maxThreadsPerBlock = mostThreads,
                               .maxThreadsDim = {mostThreads, mostThreads, deepestBlock},
                               .maxGridSize = {INT32_MAX, tallestGrid, tallestGrid},
                               .major = capability() / 10,
                               .minor = capability() % 10,
                               .multiProcessorCount = processors,
                               .maxThreadsPerMultiProcessor = 2048,
                               .sharedMemPerMultiprocessor = mostSharedMemory() + 1024,
                               .sharedMemPerBlockOptin = mostSharedMemory()};
    return success;
}

int cudaDeviceGetAttribute(int* value, int attribute) {
    enum { threads = 1, gridWidth = 5, shared = 8, warp = 10, processorCount = 16, major = 75, minor = 76 };
    enum { sharedPerProcessor = 81, sharedOnRequest = 97, count };
    const int values[count] = {[threads] = mostThreads,
                               [gridWidth] = INT32_MAX,
                               [shared] = plainSharedMemory,
                               [warp] = warpSize,
                               [processorCount] = processors,
                               [major] = capability() / 10,
                               [minor] = capability() % 10,
                               [sharedPerProcessor] = mostSharedMemory() + 1024,
                               [sharedOnRequest] = mostSharedMemory()};
    *value = attribute < count ? values[attribute] : 0;
    return success;
}

int cudaRuntimeGetVersion(int* version) {
    *version = CUDA_MAJOR < 13 ? 12090 : 13000;
    return success;
}

int cudaGetDeviceCount(int* count) {
    *count = 1;
    return success;
}

int cudaGetDevice(int* device) {
    *device = 0;
    return success;
}

int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks) {
    *blocks = 2;
    return success;
}

SAME_AS(cudaGetDeviceProperties, cudaGetDeviceProperties_v2);
SAME_AS(cudaDeviceGetAttribute, cuDeviceGetAttribute);
SAME_AS(cudaRuntimeGetVersion, cudaDriverGetVersion);

// Memory, which is the heap

int cudaMemGetInfo(size_t* available, size_t* total) {
    *available = *total = deviceMemory;
    return success;
}

/// calloc leaves large blocks untouched until they are used. Its own pointer is kept just before the aligned one.
int cudaMalloc(void** memory, size_t size) {
    enum { alignment = 256 };
    char* block = calloc(size + alignment, 1);
    if (!block)
        return outOfMemory;
    *memory = block + alignment - (size_t)block % alignment;
    ((void**)*memory)[-1] = block;
    return success;
}

int cudaFree(void** memory) {
    if (memory)
        free(memory[-1]);
    return success;
}

/// A sweep looks at no data, and is far quicker if large tensors stay untouched.
static int isWorthWriting(size_t size) {
    return size <= 16 << 10 || !isSweeping();
}

int cudaMemcpy(void* to, const void* from, size_t size) {
    if (isWorthWriting(size))
        memmove(to, from, size);
    return success;
}

int cudaMemcpy2DAsync(char* to, size_t toPitch, const char* from, size_t fromPitch, size_t width, size_t rows) {
    for (size_t row = 0; row < rows && isWorthWriting(width * rows); ++row)
        memmove(to + row * toPitch, from + row * fromPitch, width);
    return success;
}

int cudaMemset(void* to, int byte, size_t size) {
    if (isWorthWriting(size))
        memset(to, byte, size);
    return success;
}

SAME_AS(cudaMalloc, cudaMallocHost);
SAME_AS(cudaMalloc, cudaHostAlloc);
SAME_AS(cudaMalloc, cudaMallocFromPoolAsync);
SAME_AS(cudaFree, cudaFreeHost);
SAME_AS(cudaFree, cudaFreeAsync);
SAME_AS(cudaMemcpy, cudaMemcpyAsync);
SAME_AS(cudaMemset, cudaMemsetAsync);

// Streams and other handles

static int makeHandle(void** handle) {
    *handle = calloc(64, 1);
    return success;
}

SAME_AS(makeHandle, cudaStreamCreate);
SAME_AS(makeHandle, cudaStreamCreateWithFlags);
SAME_AS(makeHandle, cudaStreamCreateWithPriority);
SAME_AS(makeHandle, cudaEventCreate);
SAME_AS(makeHandle, cudaEventCreateWithFlags);
SAME_AS(makeHandle, cublasCreate_v2);
SAME_AS(makeHandle, cublasLtCreate);
SAME_AS(makeHandle, cudnnCreate);
SAME_AS(makeHandle, cuModuleLoadData);

int cudaStreamIsCapturing(void* stream, int* isCapturing) {
    *isCapturing = 0;
    return success;
}

int cudaLaunchHostFunc(void* stream, void (*function)(void*), void* data) {
    function(data);
    return success;
}

// Kernels

typedef struct {
    uint32_t magic;
    uint16_t version, headerSize;
    uint64_t size;
} FatBinary;

/// One of a fat binary's translations.
typedef struct {
    uint16_t kind, version;
    uint32_t headerSize;
    uint64_t size;
    uint32_t others[3], capability;
} Image;

typedef struct {
    int magic, version;
    const FatBinary* binary;
} Module;

typedef struct {
    const void* function;
    const char* name;
    const Module* module; ///< Null for one that the driver loaded.
    size_t sharedMemory;  ///< What it has asked for. It may use the plain amount without asking.
} Kernel;

typedef struct {
    unsigned x, y, z;
} Extent;

typedef struct {
    Extent grid, block;
    size_t sharedMemory;
    void* stream;
} Launch;

static void* kernelsByFunction;

static int compareKernels(const void* first, const void* second) {
    return memcmp(first, second, sizeof(void*));
}

static void addKernel(Kernel kernel) {
    tsearch(memcpy(malloc(sizeof kernel), &kernel, sizeof kernel), &kernelsByFunction, compareKernels);
}

static Kernel* findKernel(const void* function) {
    static Kernel unregistered = {.name = "an unregistered kernel"};
    Kernel* const* found = tfind(&function, &kernelsByFunction, compareKernels);
    return found ? *found : &unregistered;
}

const Module* __cudaRegisterFatBinary(const Module* module) {
    return module;
}

void __cudaRegisterFunction(const Module* module, const void* function, char* onDevice, const char* name) {
    addKernel((Kernel){function, name, module});
}

int __cudaGetKernel(const void** kernel, const void* function) {
    *kernel = function;
    return success;
}

int cuModuleGetFunction(const void** function, void* module, const char* name) {
    *function = strdup(name);
    addKernel((Kernel){*function, *function, NULL});
    return success;
}

int cudaFuncSetAttribute(const void* function, int attribute, int value) {
    enum { mostDynamicSharedMemory = 8 };
    if (attribute == mostDynamicSharedMemory && value <= mostSharedMemory())
        findKernel(function)->sharedMemory = value;
    return success;
}

/// Machine code serves later cards of its own major version, and PTX all later cards.
static int hasCodeForCard(const FatBinary* binary) {
    enum { ptx = 1 };
    const char* first = (const char*)binary + binary->headerSize;
    for (const char* at = first; at < first + binary->size;) {
        const Image* image = (const Image*)at;
        const int madeFor = (int)image->capability;
        if (madeFor <= capability() && (image->kind == ptx || madeFor / 10 == capability() / 10))
            return 1;
        at += image->headerSize + image->size;
    }
    return 0;
}

static const char* faultOf(Kernel kernel, Launch launch) {
    const Extent grid = launch.grid, block = launch.block;
    if (!grid.x || !grid.y || !grid.z || !block.x || !block.y || !block.z)
        return "an empty grid or block";
    if (grid.x > INT32_MAX || grid.y > tallestGrid || grid.z > tallestGrid)
        return "too large a grid";
    if ((size_t)block.x * block.y * block.z > mostThreads || block.z > deepestBlock)
        return "too many threads in a block";
    if (launch.sharedMemory > plainSharedMemory && launch.sharedMemory > kernel.sharedMemory)
        return "too much shared memory";
    return NULL;
}

/// A refusal is printed as well as returned, since the provider does not check every launch.
static int start(const void* function, Launch launch) {
    const Kernel kernel = *findKernel(function);
    const int hasCode = !kernel.module || hasCodeForCard(kernel.module->binary);
    const char* fault = hasCode ? faultOf(kernel, launch) : "no code for this card";
    if (isSweeping())
        fprintf(stderr, "stand-in launched %s\n", kernel.name);
    if (!fault)
        return success;
    fprintf(stderr, "stand-in refused %s: %s\n", kernel.name, fault);
    return lastError = hasCode ? invalidConfiguration : noKernelImage;
}

static _Thread_local Launch nextLaunch;

int __cudaPushCallConfiguration(Extent grid, Extent block, size_t sharedMemory, void* stream) {
    nextLaunch = (Launch){grid, block, sharedMemory, stream};
    return success;
}

int __cudaPopCallConfiguration(Extent* grid, Extent* block, size_t* sharedMemory, void** stream) {
    *grid = nextLaunch.grid;
    *block = nextLaunch.block;
    *sharedMemory = nextLaunch.sharedMemory;
    *stream = nextLaunch.stream;
    return success;
}

int cudaLaunchKernel(const void* function, Extent grid, Extent block, void** arguments, size_t sharedMemory) {
    return start(function, (Launch){grid, block, sharedMemory, NULL});
}

int cudaLaunchKernelExC(const Launch* launch, const void* function) {
    return start(function, *launch);
}

int cuLaunchKernel(const void* function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                   unsigned blockY, unsigned blockZ, unsigned sharedMemory) {
    return start(function, (Launch){{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedMemory, NULL});
}

SAME_AS(cudaFuncSetAttribute, cuFuncSetAttribute);
SAME_AS(cudaLaunchKernel, __cudaLaunchKernel);
SAME_AS(cudaLaunchKernel, cudaLaunchCooperativeKernel);

// cuDNN, which accepts every graph and offers one engine for it

size_t cudnnGetVersion(void) {
    return 91002;
}

size_t cudnnGetCudartVersion(void) {
    int version;
    cudaRuntimeGetVersion(&version);
    return version;
}

const char* cudnnGetErrorString(void) {
    return "error in the cuDNN stand-in";
}

int cudnnDropoutGetStatesSize(void* handle, size_t* size) {
    *size = 1 << 16;
    return success;
}

int cudnnBackendCreateDescriptor(int type, void** descriptor) {
    return makeHandle(descriptor);
}

int cudnnBackendDestroyDescriptor(void* descriptor) {
    free(descriptor);
    return success;
}

int cudnnBackendGetAttribute(void* descriptor, int attribute, int type, int64_t room, int64_t* count, void* values) {
    enum { int64Type = 3, descriptorType = 15 };
    enum { knobChoices = 302, sharedMemoryUsed = 304, knobs = 1302 };
    if (count)
        *count = type == int64Type || (type == descriptorType && attribute != knobs && attribute != knobChoices);
    if (values && attribute == sharedMemoryUsed)
        *(int32_t*)values = 0;
    else if (values && type == int64Type && room > 0)
        *(int64_t*)values = 0;
    return success;
}
