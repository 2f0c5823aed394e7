#pragma once

namespace halfscope {

/// Lets this process, and every library in it, use paths of over 260 characters on Windows. Elsewhere it does nothing.
void allowLongPaths();

} // namespace halfscope
