#include "scenarios/bench/job_settings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <tutti/error.hpp>

#include "algorithms/selection/tuning.hpp"
#include "algorithms/support/spelling.hpp"

namespace tutti::scenarios {

void JobSettings::declare(Flags& flags) {
  flags.add("--transport", "NAME", "auto (the default), tcp, shm or mpi",
            [this](const std::string& text) {
              static constexpr auto names =
                  std::to_array<std::string_view>({"auto", "tcp", "shm", "mpi"});
              variables["TUTTI_TRANSPORT"] = names[detail::index_of_name("transport", text, names)];
            });
  flags.add("--timeout", "TIME",
            "the longest wait for the start, or for a silent rank (default: 60s)",
            [this](const std::string& text) {
              if (parse_seconds(text).value <= 0) throw InputError("it must be longer than 0");
              variables["TUTTI_TIMEOUT"] = text;
            });
  flags.add("--interface", "NAME", "the network interface for TCP, by name or address",
            [this](const std::string& text) { variables["TUTTI_INTERFACE"] = text; });
  flags.add("--tuning", "FILE", "a tuning file for auto to follow",
            [this](const std::string& path) {
              selection::Tuning::load(path);
              variables["TUTTI_TUNING"] = std::filesystem::absolute(path);
            });
}

void JobSettings::export_to_environment() const {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

void require_memory_for(Bytes size) {
  const Bytes memory{static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
  if (size.value <= memory.value / 2) return;
  throw InputError(fmt::format("--sizes: {} is more than half of this machine's {} of memory",
                               to_string(size), to_string(memory)));
}

}  // namespace tutti::scenarios
