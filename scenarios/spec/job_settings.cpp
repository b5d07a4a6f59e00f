#include "scenarios/spec/job_settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <tutti/error.hpp>

#include "real/job/environment.hpp"

namespace tutti::scenarios {

void JobSettings::declare(Flags& flags) {
  flags.single(
      "--transport", "NAME",
      fmt::format("one of {} (default: auto)", fmt::join(real::transport_names(), ", ")),
      [this](const std::string& text) { options.transport = real::parse_transport(text); });
  flags.single("--timeout", "TIME",
               "how long to wait for the job to start, or for a silent rank (default: 60s)",
               [this](const std::string& text) {
                 options.timeout = parse_seconds(text);
                 if (options.timeout->value <= 0)
                   throw InputError("the timeout must be longer than 0");
               });
  flags.single("--interface", "NAMES",
               "the network adapters for TCP, by name or address: eth0,eth1",
               [this](const std::string& text) { options.interface = text; });
  flags.single("--tuning", "FILE", "a tuning file for auto to follow",
               [this](const std::string& path) {
                 tuning = TuningFile{path};
                 tuning_path = std::filesystem::absolute(path);
               });
}

std::vector<std::string> JobSettings::variables() const {
  std::vector<std::string> all;
  if (options.transport) all.push_back("TUTTI_TRANSPORT=" + *options.transport);
  if (options.timeout) all.push_back(fmt::format("TUTTI_TIMEOUT={}s", options.timeout->value));
  if (options.interface) all.push_back("TUTTI_INTERFACE=" + *options.interface);
  if (!tuning_path.empty()) all.push_back("TUTTI_TUNING=" + tuning_path.string());
  return all;
}

void require_memory_for(Bytes size) {
  const Bytes memory{static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
  if (size.value <= memory.value / 2) return;
  throw InputError(fmt::format("--sizes: {} is more than half of this machine's {} of memory",
                               to_string(size), to_string(memory)));
}

}  // namespace tutti::scenarios
