#pragma once

// Under ThreadSanitizer, protobuf's headers add a member to every message, which the installed libraries do not have.
#if __has_include(<absl/base/config.h>)
#include <absl/base/config.h>
#undef ABSL_HAVE_THREAD_SANITIZER
#endif
