// GCC 14's runtime for Windows starts a thread, and then reads its handle from memory that the thread frees as it
// ends. A short thread can win that race, and joining it then throws. The linker sends each start through here.

#ifdef _WIN32

#include <windows.h>

#include <memory>

namespace {

using ThreadFunction = void* (*)(void*);

struct Start {
    ThreadFunction function;
    void* argument;
};

SRWLOCK starting = SRWLOCK_INIT;

void* runAndOutliveStart(void* pointer) {
    const std::unique_ptr<Start> start(static_cast<Start*>(pointer));
    void* result = start->function(start->argument);
    ::AcquireSRWLockShared(&starting);
    ::ReleaseSRWLockShared(&starting);
    return result;
}

} // namespace

extern "C" int __real___gthr_win32_create(HANDLE* thread, ThreadFunction function, void* argument);

extern "C" int __wrap___gthr_win32_create(HANDLE* thread, ThreadFunction function, void* argument) {
    auto* start = new Start{.function = function, .argument = argument};
    ::AcquireSRWLockExclusive(&starting);
    const int error = __real___gthr_win32_create(thread, runAndOutliveStart, start);
    ::ReleaseSRWLockExclusive(&starting);
    if (error != 0)
        delete start;
    return error;
}

#endif
