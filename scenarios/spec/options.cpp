#include "scenarios/spec/options.hpp"

#include <fmt/core.h>

#include <array>
#include <tutti/tutti.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/values.hpp"
#include "algorithms/distributed/distributed.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/spec/plugins.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

constexpr auto method_names = std::to_array<std::string_view>({"simulate", "static"});

// In `knomial:radix=4,segment=8K,ring`, a piece that starts with `key=` continues the one before.
std::vector<std::string> algorithms_in(const Items& pieces) {
  std::vector<std::string> algorithms;
  for (const std::string_view piece : pieces) {
    if (piece.find('=') >= piece.find(':')) {
      algorithms.emplace_back(piece);
    } else if (!algorithms.empty() && algorithms.back().find(':') != std::string::npos) {
      algorithms.back() += fmt::format(",{}", piece);
    } else {
      throw InputError(fmt::format("'{0}' belongs to no algorithm; write NAME:{0}", piece));
    }
  }
  return algorithms;
}

// `1,5MiB` and `1,024KiB` would otherwise read as two sizes.
void refuse_comma_in_number(std::string_view before, std::string_view after) {
  constexpr std::string_view digits = "0123456789";
  const bool bare = before.find_first_not_of(digits) == std::string_view::npos;
  const bool half = after.starts_with('5') && after.find_first_not_of(digits) == 1;
  const bool thousands = after.starts_with('0') && after.find_first_not_of(digits) > 1;
  if (!bare || !(half || thousands)) return;
  throw InputError(fmt::format(
      "in '{0},{1}' the comma could be part of a number; for two sizes write '{0}B,{1}'", before,
      after));
}

std::vector<SizeOptions::Range> size_ranges_in(const Items& items) {
  std::vector<SizeOptions::Range> ranges;
  std::string_view previous;
  for (const std::string_view item : items) {
    if (!previous.empty()) refuse_comma_in_number(previous, item);
    previous = item;
    const auto [first, last] = detail::parse_range(item, parse_bytes);
    ranges.push_back({first, last});
  }
  return ranges;
}

void read_delay(const yaml::Node& value, Straggler& straggler) {
  straggler.delay = value.as(parse_seconds);
}

void read_slowdown(const yaml::Node& value, Straggler& straggler) {
  constexpr double max_slowdown = 1e6;
  straggler.slowdown = value.number();
  if (straggler.slowdown <= 0 || straggler.slowdown > max_slowdown)
    value.fail(fmt::format("give a factor above 0, up to the limit of {}", max_slowdown));
}

struct StragglerSyntax {
  std::string_view form;
  void (*read)(const yaml::Node&, Straggler&);
};

// From `3=50us,4=1ms`, `{3: 50us}`, or a list of either.
void add_stragglers(const yaml::Node& value, StragglerSyntax syntax, std::vector<Straggler>& all) {
  const auto add = [&](std::string_view rank, const yaml::Node& amount) {
    all.push_back({static_cast<Rank>(
        amount.blame([&] { return parse_count_between(rank, 0, topology::max_ranks); }))});
    syntax.read(amount, all.back());
  };
  if (value.is_list()) {
    for (const yaml::Node& item : value.items()) add_stragglers(item, syntax, all);
  } else if (value.is_map()) {
    for (const yaml::Node& entry : value.entries()) add(entry.key(), entry);
  } else if (detail::to_lower(value.text()) != "none") {
    for (const std::string_view item : items_of(value)) {
      const Items parts = detail::split(item, '=');
      if (parts.size() != 2) value.fail(fmt::format("'{}' is not {}", item, syntax.form));
      add(parts[0], value.with_text(parts[1]));
    }
  }
}

Flags flags_of_job(JobOptions& job) {
  Flags flags;
  job.declare(flags);
  job.declare_slow_ranks(flags);
  return flags;
}

}  // namespace

void ClusterOptions::declare(Flags& flags, bool required) {
  flags
      .text("--cluster", "CLUSTER", "a file, or KIND:key=value,...; see 'tutti cluster --help'",
            description)
      .required = required;
  flags
      .single("--set", "KEY=VALUE", "overrides a key of the cluster; repeatable",
              [this](const std::string& text) { overrides.push_back(text); })
      .repeatable = true;
}

void JobOptions::declare(Flags& flags, bool late_ranks) {
  flags.number("--ranks", "ranks in the job (default: fill every host)", job.ranks, 1,
               topology::max_ranks);
  flags.number("--ranks-per-host", "ranks on each host (default: one for each GPU, or 1)",
               job.ranks_per_host, 1, topology::max_ranks);
  flags.add({"--hosts", "HOSTLIST",
             "use only these hosts, in this order, as in 'node[001-016,040]'",
             [this](const yaml::Node& value) {
               std::vector<std::string> lists;
               for (const yaml::Node& item : value.items()) lists.push_back(item.text());
               if (lists.empty()) value.fail("the list is empty");
               job.hosts = detail::joined(lists, ",");
             }});
  flags.add({"--placement", "LIST",
             "block (default), cyclic, scattered, random, compact, or a hostfile",
             [this](const yaml::Node& value) {
               placements.clear();
               if (value.items().empty()) value.fail("the list is empty");
               for (const yaml::Node& item : value.items()) {
                 const bool whole = item.is_scalar() && topology::is_hostlist(item.text());
                 for (const std::string_view name : whole ? Items{item.text()} : items_of(item))
                   detail::add_once(placements, name);
               }
             }});
  declare_seed(flags, job.seed);
  if (!late_ranks) return;
  flags.add({"--late", "RANK=TIME,...", "ranks that start a collective late, as in 3=50us",
             [this](const yaml::Node& value) {
               add_stragglers(value, {"RANK=TIME, as in 3=50us", read_delay}, job.stragglers);
             }});
}

void JobOptions::declare_slow_ranks(Flags& flags) {
  flags.add({"--slow", "RANK=FACTOR,...", "ranks whose compute takes longer, as in 3=1.5",
             [this](const yaml::Node& value) {
               add_stragglers(value, {"RANK=FACTOR, as in 3=1.5", read_slowdown}, job.stragglers);
             }});
}

JobOptions read_job(const yaml::Node& map) {
  JobOptions job;
  flags_of_job(job).read_keys(map);
  return job;
}

std::vector<std::string> job_keys() {
  JobOptions job;
  const Flags flags = flags_of_job(job);
  std::vector<std::string> keys;
  for (const Flag& flag : flags.all()) keys.push_back(flag.key());
  return keys;
}

void SizeOptions::declare(Flags& flags) {
  const auto [first, last] = ranges.front();
  std::string usual = first == last ? to_string(first) : to_string(first) + ".." + to_string(last);
  std::erase(usual, ' ');
  flags.list("--sizes", fmt::format("sizes, or a range FROM..TO (default: {})", usual),
             [this](const Items& items) {
               ranges = size_ranges_in(items);
               list();
             });
  flags.number("--factor", fmt::format("the factor between sizes in a range (default: {})", factor),
               factor, 2, 1U << 30U);
}

std::vector<Bytes> SizeOptions::list() const {
  std::vector<Bytes> sizes;
  for (const auto& [first, last] : ranges) {
    std::ranges::copy(size_range(first, last, factor), std::back_inserter(sizes));
    if (sizes.size() > max_sizes) break;
  }
  return checked_sizes(std::move(sizes), allows_zero);
}

void CollectiveOptions::declare(Flags& flags) {
  declare_algorithms(flags, partial.algorithms);
  sizes.declare(flags);
  flags.single("--type", "TYPE",
               fmt::format("the element type (default: {})", name_of(partial.type)),
               [this](const std::string& text) { partial.type = parse_type(text); });
  flags.single("--op", "OP",
               fmt::format("the operator of a reduction (default: {})", name_of(partial.op)),
               [this](const std::string& text) { partial.op = parse_op(text); });
  flags.number("--root", "the root rank (default: 0)", partial.root);
}

CollectiveStudy CollectiveOptions::study() const {
  CollectiveStudy study = partial;
  study.sizes = sizes.list();
  return study;
}

void BisectionOptions::declare(Flags& flags) {
  flags.list("--pattern", "two-way (default), one-way, or stride:N", [this](const Items& items) {
    partial.patterns.clear();
    for (const std::string_view item : items)
      partial.patterns.push_back(parse_traffic_pattern(item));
  });
  sizes.declare(flags);
  flags.number("--rounds",
               fmt::format("rounds, each with a new random pairing (default: {})", partial.rounds),
               partial.rounds, 1, max_repeats);
  flags.number("--reps",
               fmt::format("messages of a flow in each round (default: {})", partial.reps),
               partial.reps, 1, max_repeats);
  flags.number("--buckets", fmt::format("bins of the histogram (default: {})", partial.buckets),
               partial.buckets, 1, max_buckets);
  flags.toggle("--print-pairs", "also list every flow of every round", partial.keep_flows);
}

void BisectionOptions::declare_methods(Flags& flags) {
  flags.list("--method", "simulate (default), or static: count the flows on each link",
             [this](const Items& items) {
               partial.methods.clear();
               for (const std::string_view name : items) {
                 partial.methods.push_back(static_cast<BisectionMethod>(
                     detail::index_of_name("method", name, method_names)));
               }
             });
}

BisectionStudy BisectionOptions::study() const {
  BisectionStudy study = partial;
  study.sizes = sizes.list();
  return study;
}

std::string_view name_of(BisectionMethod method) {
  return method_names[static_cast<std::size_t>(method)];
}

void declare_algorithms(Flags& flags, std::vector<std::string>& algorithms) {
  flags.list("--algorithms",
             fmt::format("names, auto, nccl or all (default: {}); parameters as knomial:radix=4",
                         algorithms.front()),
             [&algorithms](const Items& items) { algorithms = algorithms_in(items); });
}

void declare_seed(Flags& flags, std::uint64_t& seed) {
  flags.number("--seed", fmt::format("the seed of every random choice (default: {})", seed), seed);
}

void declare_jobs(Flags& flags, unsigned& jobs) {
  flags.number("--jobs", "worker processes (default: one per core)", jobs, 1, 1024);
}

void declare_work(Flags& flags, StudyOptions& options) {
  declare_jobs(flags, options.jobs);
  flags.toggle("--exact", "simulate every message; by default, large cases are sampled",
               options.exact);
  flags.single(
      "--max-messages", "N",
      "skip cases that would simulate more than N messages (default: no limit for sampled cases)",
      [&options](const std::string& text) {
        options.max_messages =
            parse_count_between(text, 1, std::numeric_limits<std::int64_t>::max());
      });
  flags.single("--cache", "FOLDER", "store each finished simulation in this folder, and reuse it",
               [&options](const std::string& folder) { options.cache.emplace(folder); });
}

void declare_distributed(Flags& flags, std::optional<BasicCommunicator>& world) {
  flags.single("--distributed", "",
               "share the work among the ranks of mpirun or srun; rank 0 prints",
               [&world](const std::string& text) {
                 if (detail::parse_bool(text)) world = join_ranks();
               });
}

BasicCommunicator join_ranks() {
  const BasicCommunicator world{connect().context()};
  detail::require_same(world, detail::stable_hash(digest_of_code()),
                       "its build of tutti, its plug-ins or its schedules");
  return world;
}

void declare_tuning(Flags& flags, StudyOptions& options) {
  flags.single("--tuning", "FILE", "a tuning file for auto to follow (default: TUTTI_TUNING)",
               [&options](const std::string& path) { options.tuning = TuningFile{path}; });
}

}  // namespace tutti::scenarios
