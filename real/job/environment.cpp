#include "real/job/environment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/place.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/values.hpp"
#include "algorithms/selection/tuning.hpp"
#include "real/job/launchers.hpp"
#include "real/job/model.hpp"
#include "real/job/slurm.hpp"
#include "real/job/transport.hpp"

namespace tutti::real {
namespace {

using detail::variable;

constexpr std::size_t max_name_length = 255;

/// An option as if it had been typed into its variable.
std::optional<std::string> as_text(const std::optional<std::string>& text) { return text; }
std::optional<std::string> as_text(const std::optional<Rank>& number) {
  return number ? std::optional{std::to_string(*number)} : std::nullopt;
}
std::optional<std::string> as_text(const std::optional<Seconds>& time) {
  return time ? std::optional{fmt::format("{}s", time->value)} : std::nullopt;
}
std::optional<std::string> as_text(const std::optional<bool>& flag) {
  return flag ? std::optional<std::string>{*flag ? "1" : "0"} : std::nullopt;
}

/// Sets `setting` from the option or else the variable, and says whether there was either.
template <class T, class Parse>
bool read(T& setting, const char* name, Parse parse, std::optional<std::string> text = {}) {
  if (!text) text = variable(name);
  if (text) setting = detail::at_place(name, [&] { return parse(*text); });
  return text.has_value();
}

Rank parse_size(const std::string& text) {
  const std::uint64_t size = detail::parse_count(text);
  if (size < 1 || size > max_ranks) {
    throw InputError(fmt::format("a job has 1 to {} ranks, not {}", max_ranks, size));
  }
  return static_cast<Rank>(size);
}

Seconds parse_timeout(const std::string& text) {
  const Seconds time = parse_seconds(text);
  if (time < min_timeout || time > max_timeout) {
    throw InputError(fmt::format("'{}' is not between {} and {:.0f} s", text,
                                 to_string(min_timeout), max_timeout.value));
  }
  return time;
}

std::string parse_rendezvous(const std::string& text) {
  if (text.empty() || text.starts_with('@')) return text;
  const HostAndPort parts = split_address(text);
  if (parts.host.empty() || parts.port == 0) {
    throw InputError(fmt::format("'{}' must name both a host and a port", text));
  }
  return text;
}

std::string parse_name(const std::string& text) {
  if (text.size() > max_name_length) {
    throw InputError(fmt::format("the name is longer than {} characters", max_name_length));
  }
  return text;
}

std::string parse_location(const std::string& text) {
  if (std::ranges::count(detail::split(text, '.'), "") != 0) {
    throw InputError(fmt::format("'{}' has an empty part; write it like pod1.leaf3.node17", text));
  }
  return parse_name(text);
}

std::vector<std::string> parse_interfaces(const std::string& text) {
  std::vector<std::string> names;
  for (const std::string_view part : detail::split(text, ',')) {
    const std::string& name = names.emplace_back(part);
    if (names.size() > max_interfaces)
      throw InputError(fmt::format("a rank can use at most {} interfaces", max_interfaces));
    if (name.empty())
      throw InputError(fmt::format("'{}' has an empty name; write it like eth0,eth1", text));
    Address::of_interface(name, /*for_other_hosts=*/false);
  }
  return names;
}

void read_location(Settings& settings, const ConnectOptions& options) {
  if (read(settings.location, "TUTTI_LOCATION", parse_location, options.location)) return;
  settings.location =
      location_from_slurm(variable("SLURM_TOPOLOGY_ADDR").value_or(""), max_name_length);
}

void read_place(Settings& settings, const ConnectOptions& options) {
  const bool own = options.size || variable("TUTTI_SIZE") || options.rank || variable("TUTTI_RANK");
  const Launcher launcher = (own ? std::nullopt : find_launcher(settings.transport == "mpi"))
                                .value_or(Launcher{"TUTTI_RANK", "TUTTI_SIZE"});
  const bool has_size =
      read(settings.size, launcher.size_variable, parse_size, as_text(options.size));
  const auto parse_rank = [&](const std::string& text) {
    const std::uint64_t rank = detail::parse_count(text);
    if (!has_size) throw InputError(fmt::format("a rank needs {} too", launcher.size_variable));
    if (rank >= static_cast<std::uint64_t>(settings.size)) {
      throw InputError(fmt::format("a job of {} ranks has no rank {}", settings.size, rank));
    }
    return static_cast<Rank>(rank);
  };
  if (!read(settings.rank, launcher.rank_variable, parse_rank, as_text(options.rank)) &&
      settings.size > 1) {
    settings.rank = -1;
  }
  settings.job = launcher.job;
  if (settings.size > 1) settings.rendezvous = launcher.rendezvous;
  read(settings.job, "TUTTI_JOB", parse_name, options.job);
  const bool told =
      read(settings.rendezvous, "TUTTI_RENDEZVOUS", parse_rendezvous, options.rendezvous);
  settings.port_is_a_guess =
      !told && !settings.rendezvous.empty() && !settings.rendezvous.starts_with('@');
  settings.host_is_a_slurm_node = settings.port_is_a_guess && launcher.is_srun;
  settings.may_serve =
      (settings.port_is_a_guess ? launcher.serves : std::nullopt).value_or(settings.rank == 0);
  if (told && !has_size) {
    throw InputError(
        "TUTTI_RENDEZVOUS: a rendezvous needs TUTTI_SIZE too, or a launcher that gives the size");
  }
  // Ranks that mpirun started on several hosts can only find each other through MPI.
  if (launcher.is_mpirun && settings.size > 1 && settings.rendezvous.empty() &&
      settings.transport == "auto") {
    settings.transport = "mpi";
  }
}

}  // namespace

std::vector<std::string_view> transport_names() {
  std::vector<std::string_view> names{"auto"};
  for (const Transport* transport : transports) names.push_back(transport->name);
  names.emplace_back("mpi");
  return names;
}

std::string parse_transport(const std::string& text) {
  const std::vector<std::string_view> names = transport_names();
  return std::string{names[detail::index_of_name("transport", text, names)]};
}

Settings read_job_wide_settings(const ConnectOptions& options,
                                std::shared_ptr<const selection::Tuning> tuning) {
  Settings settings;
  settings.token = options.token.value_or(variable("TUTTI_TOKEN").value_or(""));
  read(settings.insecure, "TUTTI_INSECURE", detail::parse_bool);
  read(settings.encrypt, "TUTTI_ENCRYPT", detail::parse_bool, as_text(options.encrypt));
  read(settings.transport, "TUTTI_TRANSPORT", parse_transport, as_text(options.transport));
  read(settings.timeout, "TUTTI_TIMEOUT", parse_timeout, as_text(options.timeout));
  read(settings.strict, "TUTTI_STRICT", detail::parse_bool, as_text(options.strict));
  settings.progress = detail::read_progress(options.progress);
  read(settings.single_copy, "TUTTI_SINGLE_COPY", detail::parse_bool);
  settings.record = variable("TUTTI_RECORD").value_or("");
  settings.log_level = detail::log_level();
  settings.tuning = tuning ? std::move(tuning) : selection::Tuning::from_environment();
  if (settings.tuning)
    settings.tuning_digest = fmt::format("digest {:016x}", settings.tuning->digest());
  return settings;
}

Settings read_settings(const ConnectOptions& options,
                       std::shared_ptr<const selection::Tuning> tuning) {
  Settings settings = read_job_wide_settings(options, std::move(tuning));
  read_place(settings, options);
  read_cluster(settings);
  read(settings.interfaces, "TUTTI_INTERFACE", parse_interfaces, options.interface);
  read_location(settings, options);
  return settings;
}

Settings read_settings_within_mpi() {
  Settings settings = read_job_wide_settings(
      {.transport = variable("TUTTI_TRANSPORT") == "mpi" ? "mpi" : "auto"}, {});
  read_cluster(settings);
  read_location(settings, {});
  return settings;
}

}  // namespace tutti::real
