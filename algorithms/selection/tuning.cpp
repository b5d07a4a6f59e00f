#include "algorithms/selection/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <tutti/error.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::selection {
namespace {

using Words = std::vector<std::string_view>;

// It also bounds how deeply hierarchical algorithms can nest.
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

void check_version(const Words& words) {
  if (words.size() != 2 || detail::to_lower(words[0]) != "tutti-tuning") {
    throw InputError(fmt::format(
        "a tuning file starts with '{}'; `tutti tune --for tutti` writes one", Tuning::first_line));
  }
  if (detail::parse_count(words[1]) != 1) {
    throw InputError(fmt::format("it has version {}, but this tutti reads version 1", words[1]));
  }
}

Rank read_ranks(const Words& words) {
  const std::uint64_t ranks = words.size() == 2 ? detail::parse_count(words[1]) : 0;
  if (ranks == 0 || ranks > std::numeric_limits<Rank>::max()) {
    throw InputError("write one rank count from 1 up, as in 'ranks 8'");
  }
  return static_cast<Rank>(ranks);
}

}  // namespace

Tuning::Tuning(std::string_view text, std::string name)
    : name_(std::move(name)), digest_(detail::stable_hash(text)) {
  bool has_version = false;
  Rank ranks = 0;
  std::size_t line = 0;
  for (const std::string_view content : detail::split(text, '\n')) {
    ++line;
    try {
      const Words words = words_of(content);
      if (words.empty()) continue;
      const std::string keyword = detail::to_lower(words[0]);
      // The version may come again, so that files can be joined end to end.
      if (!has_version || keyword == "tutti-tuning") {
        check_version(words);
        has_version = true;
        ranks = 0;
      } else if (keyword == "ranks") {
        ranks = read_ranks(words);
      } else {
        add_entry(ranks, words, line);
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", name_, line, error.what()));
    }
  }
  if (!has_version) {
    throw InputError(
        fmt::format("{}: it is empty; a tuning file starts with '{}'", name_, first_line));
  }
}

void Tuning::add_entry(Rank ranks, const Words& words, std::size_t line) {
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
  std::vector<Entry>& list = entries_[{ranks, collective}];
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
  try {
    return path == nullptr || *path == '\0' ? nullptr : load(path);
  } catch (const InputError& error) {
    throw InputError(fmt::format("TUTTI_TUNING: {}", error.what()));
  }
}

Selection Tuning::select(const Shape& shape) const {
  const auto built_in = [&](const std::string& why) {
    Selection selection = select_algorithm(shape);
    selection.reason += fmt::format(" ({})", why);
    return selection;
  };
  // Only the built-in choices all pair operands alike.
  if (shape.reproducible && reduces(shape.collective)) {
    return built_in(name_ + " is not used for reproducible calls");
  }
  if (shape.collective == Collective::alltoall && !shape.equal_blocks) {
    return built_in(name_ + " is not used for per-rank counts, whose sum differs between ranks");
  }
  const auto list = entries_.find({shape.ranks(), shape.collective});
  if (list == entries_.end()) {
    return built_in(fmt::format("{} has no entry for {} on {} ranks", name_,
                                name_of(shape.collective), shape.ranks()));
  }
  const auto after = std::ranges::upper_bound(list->second, shape.size(), {}, &Entry::from);
  if (after == list->second.begin() || !after[-1].choice) {
    return built_in(name_ + " leaves this size to the built-in rules");
  }
  const Entry& entry = after[-1];
  if (const std::string refusal = entry.choice->refusal(shape); !refusal.empty()) {
    return built_in(
        fmt::format("{}:{} names {}, but {}", name_, entry.line, entry.choice->text(), refusal));
  }
  return {*entry.choice, fmt::format("{}:{} names it", name_, entry.line)};
}

}  // namespace tutti::selection
