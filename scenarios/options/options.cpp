#include "scenarios/options/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/error.hpp>
#include <tutti/registry.hpp>

#include "algorithms/support/text.hpp"
#include "scenarios/output/words.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::uint64_t most_ranks = std::uint64_t{1} << 24;
constexpr std::size_t most_sizes = 1000;

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items = detail::split(list, ',');
  if (std::ranges::any_of(items, &std::string_view::empty)) {
    throw InputError(fmt::format("the list '{}' has an empty item", list));
  }
  return items;
}

// In `knomial:radix=4,segment=8K,ring`, a piece that starts with `key=` continues the one before.
std::vector<std::string> algorithms_in(std::string_view list) {
  std::vector<std::string> algorithms;
  for (const std::string_view piece : items_of(list)) {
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

Straggler parse_late_rank(std::string_view text) {
  const std::vector<std::string_view> parts = detail::split(text, '=');
  if (parts.size() != 2) throw InputError(fmt::format("'{}' is not RANK=TIME, as in 3=50us", text));
  return {.rank = static_cast<Rank>(parse_count_between(parts[0], 0, most_ranks)),
          .delay = parse_seconds(parts[1])};
}

}  // namespace

void ClusterOptions::declare(Flags& flags, bool required) {
  flags.text("--cluster", "CLUSTER", "a file, or KIND:key=value,key=value", description).required =
      required;
  flags
      .add("--set", "KEY=VALUE", "overrides a key of the cluster; repeatable",
           [this](const std::string& text) { overrides.push_back(text); })
      .repeatable = true;
}

void JobOptions::declare(Flags& flags, bool late_ranks) {
  flags.number("--ranks", "ranks in the job (default: fill every host)", job.ranks, 1, most_ranks);
  flags.number("--ranks-per-host", "ranks on each host (default: 1)", job.ranks_per_host, 1,
               most_ranks);
  flags.add("--placement", "LIST", "block (default), cyclic, scattered, random, or a hostfile",
            [this](const std::string& text) {
              placements.clear();
              for (const std::string_view item : items_of(text)) add_once(placements, item);
            });
  declare_seed(flags, job.seed);
  if (!late_ranks) return;
  flags.add("--late", "RANK=TIME,...", "ranks that start a collective late, as in 3=50us",
            [this](const std::string& text) {
              job.stragglers.clear();
              if (detail::to_lower(text) == "none") return;
              for (const std::string_view item : items_of(text)) {
                job.stragglers.push_back(parse_late_rank(item));
              }
            });
}

std::vector<Job> JobOptions::jobs() const {
  std::vector<Job> jobs(placements.size(), job);
  for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].placement = placements[i];
  return jobs;
}

void SizeOptions::declare(Flags& flags) {
  flags.add("--sizes", "LIST", fmt::format("sizes, or a range FROM..TO (default: {})", text),
            [this](const std::string& given) {
              text = given;
              list();
            });
  flags.number("--factor", fmt::format("the step within a range of sizes (default: {})", factor),
               factor, 2, 1U << 30U);
}

std::vector<Bytes> SizeOptions::list() const {
  std::vector<Bytes> sizes;
  std::string_view previous;
  for (const std::string_view item : items_of(text)) {
    if (!previous.empty()) refuse_comma_in_number(previous, item);
    previous = item;
    const std::size_t dots = item.find("..");
    const Bytes first = parse_bytes(item.substr(0, dots));
    const Bytes last = dots == std::string_view::npos ? first : parse_bytes(item.substr(dots + 2));
    if (first.value == 0 && !allows_nothing) throw InputError("a size is at least 1 byte");
    if (last < first) throw InputError(fmt::format("the range '{}' runs backwards", item));
    for (std::uint64_t size = first.value; size < last.value;) {
      sizes.push_back({size});
      if (size > last.value / factor) break;
      size = std::max<std::uint64_t>(1, size * factor);
    }
    sizes.push_back(last);
    if (sizes.size() > most_sizes) {
      throw InputError(fmt::format("there are more sizes than the limit of {}", most_sizes));
    }
  }
  std::ranges::sort(sizes);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

void AlgorithmOptions::declare(Flags& flags) {
  flags.text("--algorithms", "LIST",
             fmt::format("names, auto or all (default: {}); parameters as knomial:radix=4", text),
             text);
}

std::vector<std::string> AlgorithmOptions::list(Collective collective) const {
  std::vector<std::string> names;
  for (const std::string& item : algorithms_in(text)) {
    const std::string word = detail::to_lower(item);
    if (word == "all") {
      for (const Algorithm* algorithm : algorithms_for(collective))
        add_once(names, algorithm->name);
    } else {
      add_once(names, word == "auto" ? word : Choice{collective, item}.text());
    }
  }
  return names;
}

void CallOptions::declare(Flags& flags) {
  flags.add("--type", "TYPE", fmt::format("the element type (default: {})", name_of(type)),
            [this](const std::string& text) { type = parse_type(text); });
  flags.add("--op", "OP", fmt::format("the operator of a reduction (default: {})", name_of(op)),
            [this](const std::string& text) { op = parse_op(text); });
  flags.number("--root", "the root rank (default: 0)", root);
}

Element CallOptions::element(Collective collective) const {
  return element_of(type, reduces(collective) ? op : Op::none);
}

Rank CallOptions::root_among(Rank ranks) const {
  if (root < ranks) return root;
  throw InputError(fmt::format("the root is rank {}, but the last rank is {}", root, ranks - 1));
}

void BisectionOptions::declare(Flags& flags) {
  flags.add("--pattern", "LIST", "two-way (default), one-way, or stride:N",
            [this](const std::string& text) {
              patterns.clear();
              for (const std::string_view item : items_of(text)) {
                patterns.push_back(bisection::parse_pattern(item));
              }
            });
  sizes.declare(flags);
  flags.number("--rounds", fmt::format("random pairings (default: {})", rounds), rounds, 1,
               1'000'000);
  flags.number("--reps", fmt::format("messages of a flow in each round (default: {})", reps), reps,
               1, 1'000'000);
  flags.number("--buckets", fmt::format("bins of the histogram (default: {})", buckets), buckets, 1,
               1000);
  flags.toggle("--print-pairs", "also list every flow of every round", print_pairs);
}

void declare_format(Flags& flags, Format& format) {
  flags.add("--format", "FORMAT", "table (default), json or csv",
            [&format](const std::string& text) { format = parse_format(text); });
}

void declare_seed(Flags& flags, std::uint64_t& seed) {
  flags.number("--seed", fmt::format("fixes every random choice (default: {})", seed), seed);
}

void declare_jobs(Flags& flags, unsigned& jobs) {
  flags.number("--jobs", "worker processes (default: one a core)", jobs, 1, 1024);
}

}  // namespace tutti::scenarios
