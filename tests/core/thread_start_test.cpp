// Without core/base/thread_start.cpp, the join below throws.

#ifdef _WIN32

#include <windows.h>

#include <array>
#include <memory>
#include <thread>
#include <vector>

namespace {

std::vector<std::unique_ptr<std::array<int, 6>>> reusedMemory;

/// Lets the new thread end, and overwrites what it has freed, before its creator goes on.
DWORD WINAPI resumeAndDawdle(HANDLE thread) {
    const FARPROC resume = ::GetProcAddress(::GetModuleHandleA("kernel32"), "ResumeThread");
    const DWORD result = reinterpret_cast<DWORD(WINAPI*)(HANDLE)>(reinterpret_cast<void*>(resume))(thread);
    ::Sleep(50);
    for (int block = 0; block < 50; ++block)
        reusedMemory.push_back(std::make_unique<std::array<int, 6>>());
    return result;
}

} // namespace

// GCC's runtime calls Windows through this pointer.
extern "C" {
DWORD(WINAPI* __imp_ResumeThread)(HANDLE) = resumeAndDawdle;
}

int main() {
    for (int round = 0; round < 20; ++round)
        std::thread([] {}).join();
    return reusedMemory.empty() ? 1 : 0;
}

#endif
