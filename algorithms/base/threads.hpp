#pragma once

#include <functional>
#include <thread>

namespace tutti::detail {

/// Starts a thread that takes no signals, which are for the program's own threads.
std::thread start_helper_thread(std::function<void()> body);

/// Grows by one in the child of a fork. That child has none of the parent's other threads.
unsigned fork_depth();

}  // namespace tutti::detail
