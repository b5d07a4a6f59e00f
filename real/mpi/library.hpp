// Calls into the MPI library that this code was built for.
#pragma once

#include <mpi.h>

#include <string>
#include <string_view>
#include <vector>

namespace tutti::mpi {

/// Looks in the real MPI library alone. SimGrid exports every MPI function too, and in a program
/// that links both, an ordinary call would go to whichever was loaded first.
void* find_symbol(const char* name);

template <class Function, class CallSite>
Function* cached_symbol(const char* name, CallSite /*unique*/) {
  static auto* const function = reinterpret_cast<Function*>(find_symbol(name));
  return function;
}

[[noreturn]] void throw_failure(std::string_view function, int code);

inline void check(std::string_view function, int code) {
  if (code != MPI_SUCCESS) throw_failure(function, code);
}

/// Whether this process was forked since this function's first call, and so must not use MPI.
bool is_forked_child();

/// Every rank's text, by rank.
std::vector<std::string> gather_texts(MPI_Comm comm, const std::string& own);

/// Prints the reason and ends every rank of the job.
[[noreturn]] void abort_job(int status, std::string_view reason);

}  // namespace tutti::mpi

/// `TUTTI_PMPI(Barrier)(comm)` calls PMPI_Barrier, and gives its code.
#define TUTTI_PMPI(name) ::tutti::mpi::cached_symbol<decltype(PMPI_##name)>("PMPI_" #name, [] {})

/// `TUTTI_MPI(Barrier, comm)` throws CommunicationError if it fails.
#define TUTTI_MPI(name, ...) ::tutti::mpi::check("MPI_" #name, TUTTI_PMPI(name)(__VA_ARGS__))
