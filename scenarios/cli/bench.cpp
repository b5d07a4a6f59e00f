#include "scenarios/present/bench.hpp"

#include <fmt/core.h>

#include <tutti/tutti.hpp>

#include "algorithms/base/spelling.hpp"
#include "real/job/environment.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/measure/bench/sweep.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/spec/job_settings.hpp"
#include "scenarios/spec/options.hpp"
#include "scenarios/spec/plugins.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::uint64_t max_calls = 1'000'000'000;

// Returns nullopt for `bisection`.
std::optional<Collective> parse_subject(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Collective collective : all_collectives) names.push_back(name_of(collective));
  names.emplace_back("bisection");
  const std::size_t index = detail::index_of_name("collective", name, names);
  if (index == all_collectives.size()) return std::nullopt;
  return all_collectives[index];
}

int run_bench_command(CommandLine& line) {
  std::optional<Collective> collective;
  BenchCase timing;
  SizeOptions sizes;
  CollectiveOptions call{.partial = {.algorithms = {"auto"}}};
  BisectionOptions bisection;
  std::uint64_t seed = 1;
  JobSettings job;
  Format format = Format::table;

  line.single("COLLECTIVE", "", "a collective, or bisection",
              [&](const std::string& name) {
                collective = parse_subject(name);
                if (!collective) sizes = bisection.sizes;
              })
      .required = true;
  declare_plugins(line);
  sizes.declare(line);
  Flags of_collectives;
  call.declare(of_collectives);
  of_collectives.single(
      "--iters", "N", "timed calls of a case (default: about 0.1 s of them)",
      [&](const std::string& text) { timing.iters = parse_count_between(text, 1, max_calls); });
  of_collectives.single(
      "--warmup", "N", "untimed calls before those (default: about 0.01 s of them)",
      [&](const std::string& text) { timing.warmup = parse_count_between(text, 0, max_calls); });
  of_collectives.toggle("--separate",
                        "time each call alone, as predictions do, and give the median",
                        timing.separate);
  line.add_where(of_collectives, [&] { return collective.has_value(); }, "collectives");
  Flags of_bisection;
  bisection.declare(of_bisection);
  line.add_where(of_bisection, [&] { return !collective; }, "bisection");
  declare_seed(line, seed);
  job.declare(line);
  declare_format(line, format);
  line.parse();

  call.sizes = bisection.sizes = sizes;
  require_memory_for(sizes.list().back());
  if (collective) {
    call.partial.collective = *collective;
    refuse_nccl(algorithms_of(call.partial));
    element_of(call.partial);
  }
  const real::Settings settings = real::read_settings(job.options, job.tuning.entries());
  const Communicator world = real::connect(settings);
  if (collective) check_root(call.partial, world.size());
  const BenchJob facts{world.size(), world.hierarchy().domains(0), settings.transport,
                       bind_to_cores(world)};

  const bool prints_table = world.rank() == 0 && format == Format::table;
  Results results;
  std::uint64_t wrong = 0;
  const auto add = [&](const auto& what, const auto& result) {
    if (prints_table && results.rows.empty()) print(bench_heading(facts, collective));
    if (prints_table) print(bench_text(facts, what, result));
    results.rows.push_back(bench_row(facts, what, result));
    wrong += result.wrong;
  };
  if (collective) {
    bench_collective(world, call.study(), timing, add);
  } else {
    bench_bisection(world, bisection.study(), seed, add);
  }
  if (world.rank() != 0) return 0;
  if (!prints_table) print(results, format);
  if (wrong > 0) throw Error(fmt::format("{} elements were wrong", wrong));
  return 0;
}

}  // namespace

Command bench_command() {
  return {.name = "bench",
          .summary = "measure a collective or bisection bandwidth; run it under a launcher",
          .examples =
              "tutti launch -n 2 -- tutti bench allreduce --sizes 1KiB..1MiB\n"
              "mpirun -np 4 tutti bench alltoall --algorithms all --transport mpi\n"
              "tutti launch --hostfile hosts -- tutti bench bisection",
          .run = run_bench_command};
}

}  // namespace tutti::scenarios
