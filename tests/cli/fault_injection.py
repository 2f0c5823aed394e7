"""A library to preload, which makes one system call go wrong.

FAULT is "CALL N WHAT": at its Nth call, CALL fails with the errno WHAT, or WHAT is "kill", "stop" or "cut PATH".
"""

import os
import subprocess
from pathlib import Path

SOURCE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fails(const char* call) {
    static _Atomic int calls;
    char wanted[16], what[4096];
    int number = 0;
    sscanf(getenv("FAULT"), "%15s %d %4095[^\n]", wanted, &number, what);
    if (strcmp(call, wanted) != 0 || ++calls != number)
        return 0;
    if (strcmp(what, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(what, "stop") == 0)
        return raise(SIGSTOP);
    if (strncmp(what, "cut ", 4) == 0)
        return truncate(what + 4, 1000);
    errno = atoi(what);
    return 1;
}

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))
ssize_t pwrite(int file, const void* bytes, size_t size, off_t at) {
    return fails("pwrite") ? -1 : REAL(pwrite)(file, bytes, size, at);
}
int fsync(int file) { return fails("fsync") ? -1 : REAL(fsync)(file); }
int rename(const char* from, const char* to) { return fails("rename") ? -1 : REAL(rename)(from, to); }
"""


def fault_library(folder):
    compiler = Path(os.environ["HALFSCOPE_ENV"]) / "bin/x86_64-conda-linux-gnu-gcc"
    command = [compiler, "-shared", "-fPIC", "-xc", "-", "-o", folder / "faults.so", "-ldl"]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    return folder / "faults.so"
