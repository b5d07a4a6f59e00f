#include <fmt/core.h>

#include <algorithm>
#include <tutti/tutti.hpp>

#include "algorithms/support/spelling.hpp"
#include "real/job/settings.hpp"
#include "scenarios/bench/job_settings.hpp"
#include "scenarios/bench/sweep.hpp"
#include "scenarios/cli/command_line.hpp"
#include "scenarios/plugins.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::uint64_t most_calls = 1'000'000'000;

// Nothing stands for bisection.
std::optional<Collective> parse_subject(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Collective collective : all_collectives) names.push_back(name_of(collective));
  names.emplace_back("bisection");
  const std::size_t index = detail::index_of_name("collective", name, names);
  if (index == all_collectives.size()) return std::nullopt;
  return all_collectives[index];
}

// Adds the flags of `group`, each refused unless `applies`. The subject is read before them.
void declare_where(Flags& flags, const Flags& group, const std::function<bool()>& applies,
                   const std::string& subject) {
  for (const Flag& flag : group.all()) {
    if (flag.name == "--sizes" || flag.name == "--factor") continue;
    flags.add(flag.name, flag.value, flag.help, [=](const std::string& text) {
      if (!applies()) throw InputError("it applies only to " + subject);
      flag.read(text);
    });
  }
}

int run(CommandLine& line) {
  std::optional<Collective> collective;
  BenchCase base;
  SizeOptions sizes;
  AlgorithmOptions algorithms{.text = "auto"};
  CallOptions call;
  BisectionOptions bisection;
  std::uint64_t seed = 1;
  JobSettings job;
  Format format = Format::table;

  line.add("COLLECTIVE", "", "a collective, or bisection",
           [&](const std::string& name) {
             collective = parse_subject(name);
             if (!collective) sizes = bisection.sizes;
           })
      .required = true;
  declare_plugins(line);
  sizes.declare(line);
  Flags of_collectives;
  algorithms.declare(of_collectives);
  call.declare(of_collectives);
  of_collectives.add(
      "--iters", "N", "timed calls of a case (default: about 0.1 s of them)",
      [&](const std::string& text) { base.iters = parse_count_between(text, 1, most_calls); });
  of_collectives.add(
      "--warmup", "N", "calls before those (default: about 0.01 s of them)",
      [&](const std::string& text) { base.warmup = parse_count_between(text, 0, most_calls); });
  of_collectives.toggle(
      "--separate", "time each call alone, as predictions do, and give the median", base.separate);
  declare_where(line, of_collectives, [&] { return collective.has_value(); }, "collectives");
  Flags of_bisection;
  bisection.declare(of_bisection);
  declare_where(line, of_bisection, [&] { return !collective; }, "bisection");
  declare_seed(line, seed);
  job.declare(line);
  declare_format(line, format);
  line.parse();

  std::vector<std::string> names;
  bisection.sizes = sizes;
  const std::vector<Bytes> size_list = sizes.list();
  require_memory_for(size_list.back());
  if (collective) {
    names = algorithms.list(*collective);
    base.collective = *collective;
    base.element = call.element(*collective);
  }
  job.export_to_environment();
  const Communicator world = connect();
  BenchSetting setting{real::read_settings().transport, bind_to_cores(world)};
  if (world.rank() == 0 && format == Format::table) {
    setting.on_text = [](std::string_view text) { print(text); };
  }
  if (collective) base.root = call.root_among(world.size());
  const BenchReport report = collective ? bench_collective(world, setting, base, names, size_list)
                                        : bench_bisection(world, setting, bisection, seed);
  if (world.rank() == 0) {
    if (format != Format::table) print(report.results, format);
    if (report.wrong > 0) throw Error(fmt::format("{} elements were wrong", report.wrong));
  }
  return 0;
}

}  // namespace

Command bench_command() {
  return {.name = "bench",
          .summary = "measures a collective or bisection bandwidth; run it under a launcher",
          .examples =
              "tutti launch -n 2 -- tutti bench allreduce --sizes 1KiB..1MiB\n"
              "mpirun -np 4 tutti bench alltoall --algorithms all --transport mpi\n"
              "tutti launch --hostfile hosts -- tutti bench bisection",
          .run = run};
}

}  // namespace tutti::scenarios
