#include "algorithms/selection/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <tutti/error.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::selection {
namespace {

using Words = std::vector<std::string_view>;

// This limit also bounds how deeply hierarchical algorithms can nest.
constexpr std::size_t max_word_length = 1000;

Words words_of(std::string_view line) {
  constexpr std::string_view blanks = " \t\r";
  line = line.substr(0, line.find('#'));
  Words words;
  for (std::size_t start = line.find_first_not_of(blanks); start != std::string_view::npos;
       start = line.find_first_not_of(blanks)) {
    line.remove_prefix(start);
    words.push_back(line.substr(0, line.find_first_of(blanks)));
    if (words.back().size() > max_word_length) {
      throw InputError(fmt::format("a word is longer than {} characters", max_word_length));
    }
    line.remove_prefix(words.back().size());
  }
  return words;
}

std::uint64_t read_version(const Words& words) {
  if (words.size() != 2 || detail::to_lower(words[0]) != "tutti-tuning") {
    throw InputError(fmt::format(
        "a tuning file starts with '{}'; `tutti tune --for tutti` writes one", Tuning::first_line));
  }
  const std::uint64_t version = detail::parse_count(words[1]);
  if (version != 1 && version != 2)
    throw InputError(
        fmt::format("the file has version {}, but this tutti reads versions 1 and 2", words[1]));
  return version;
}

std::pair<Rank, Rank> read_job(const Words& words, std::uint64_t version) {
  const bool has_hosts = words.size() == 4 && detail::to_lower(words[2]) == "hosts";
  if (has_hosts && version == 1) throw InputError("'hosts' needs version 2 of the format");
  const std::uint64_t ranks = words.size() == 2 || has_hosts ? detail::parse_count(words[1]) : 0;
  if (ranks == 0 || ranks > std::numeric_limits<Rank>::max()) {
    throw InputError("write one rank count from 1 up, as in 'ranks 8' or 'ranks 8 hosts 4'");
  }
  const std::uint64_t hosts = has_hosts ? detail::parse_count(words[3]) : 0;
  if (has_hosts && (hosts == 0 || hosts > ranks))
    throw InputError(fmt::format("{} ranks are on 1 to {} hosts, not {}", ranks, ranks, hosts));
  return {static_cast<Rank>(ranks), static_cast<Rank>(hosts)};
}

}  // namespace

Tuning::Tuning(std::string_view text, std::string name)
    : name_(std::move(name)), digest_(detail::stable_hash(text)) {
  std::uint64_t version = 0;
  Job job;
  std::size_t line = 0;
  const auto read = [&](const Words& words) {
    if (words.empty()) return;
    const std::string keyword = detail::to_lower(words[0]);
    // The version may come again, so that files can be joined end to end.
    if (version == 0 || keyword == "tutti-tuning") {
      version = read_version(words);
      job = {};
    } else if (keyword == "ranks") {
      job = read_job(words, version);
    } else {
      add_entry(job, words, line);
    }
  };
  for (const std::string_view content : detail::split(text, '\n')) {
    ++line;
    detail::at_place([&] { return detail::file_line(name_, line); },
                     [&] { read(words_of(content)); });
  }
  if (version == 0) {
    throw InputError(
        fmt::format("{}: the file is empty; a tuning file starts with '{}'", name_, first_line));
  }
}

void Tuning::add_entry(Job job, const Words& words, std::size_t line) {
  const Rank ranks = job.first;

  // A unit may stand apart from its number.
  if (words.size() != 3 && words.size() != 4) {
    throw InputError(
        "an entry is a collective, a size and an algorithm, as in 'allreduce 64KiB ring'");
  }
  const Collective collective = parse_collective(words[0]);
  if (ranks == 0) throw InputError("a line such as 'ranks 8' must come before the entries");
  const std::string size =
      words.size() == 3 ? std::string{words[1]} : fmt::format("{} {}", words[1], words[2]);
  Entry entry{parse_bytes(size), std::nullopt, line};
  if (detail::to_lower(words.back()) != "auto") entry.choice.emplace(collective, words.back());
  std::vector<Entry>& list = entries_[{job, collective}];
  if (!list.empty() && entry.from <= list.back().from) {
    throw InputError(fmt::format("the sizes for {} on {} ranks must ascend, but line {} has {}",
                                 name_of(collective), ranks, list.back().line,
                                 to_string(list.back().from)));
  }
  list.push_back(std::move(entry));
}

std::shared_ptr<const Tuning> Tuning::load(const std::filesystem::path& path) {
  return std::make_shared<const Tuning>(detail::read_text_file(path, max_file_size), path.string());
}

std::shared_ptr<const Tuning> Tuning::from_environment() {
  const char* path = std::getenv("TUTTI_TUNING");
  if (path == nullptr || *path == '\0') return nullptr;
  return detail::at_place("TUTTI_TUNING", [&] { return load(path); });
}

Tuning::Finding Tuning::find(const Shape& shape) const {
  const auto to_model = [](std::string why) { return Finding{nullptr, std::move(why)}; };
  // Only the built-in choices all pair operands alike.
  if (shape.reproducible && reduces(shape.collective)) {
    return to_model(name_ + " is not used for reproducible calls");
  }
  if (shape.collective == Collective::alltoall && !shape.equal_blocks) {
    return to_model(name_ + " is not used for per-rank counts, whose sum differs between ranks");
  }
  const Rank hosts = shape.group->hierarchy().domains(0);
  auto list = entries_.find({{shape.ranks(), hosts}, shape.collective});
  if (list == entries_.end()) list = entries_.find({{shape.ranks(), 0}, shape.collective});
  if (list == entries_.end()) {
    return to_model(fmt::format("{} has no entry for {} on {} ranks and {}", name_,
                                name_of(shape.collective), shape.ranks(),
                                detail::counted(hosts, "host")));
  }
  const auto after = std::ranges::upper_bound(list->second, shape.size(), {}, &Entry::from);
  if (after == list->second.begin() || !after[-1].choice) {
    return to_model(name_ + " leaves this size to the model");
  }
  const Entry& entry = after[-1];
  if (const std::string refusal = entry.choice->refusal(shape); !refusal.empty()) {
    return to_model(
        fmt::format("{}:{} names {}, but {}", name_, entry.line, entry.choice->text(), refusal));
  }
  return {&*entry.choice, fmt::format("{}:{} names it", name_, entry.line)};
}

}  // namespace tutti::selection
