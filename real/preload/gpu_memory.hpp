// Tells buffers in a GPU's memory, which only a GPU-aware MPI can move, from those of the host.
#pragma once

namespace tutti::preload {

/// Whether this host has a GPU driver, so that a buffer may ever be in GPU memory.
bool may_have_gpu();

/// False only if the address is known to be in host memory. It costs a system call.
bool may_be_gpu_memory(const void* address);

}  // namespace tutti::preload
