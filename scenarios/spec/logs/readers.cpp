#include "scenarios/spec/logs/readers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {
namespace {

// A launcher or a log viewer may colour a line or its label, as in `\x1b[32m`.
std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t start = line.find("\x1b["); start != std::string_view::npos;
       start = line.find("\x1b[")) {
    plain += line.substr(0, start);
    const std::size_t letter = line.find_first_not_of("0123456789;", start + 2);
    line.remove_prefix(std::min(letter, line.size() - 1) + 1);
  }
  return plain.append(line);
}

// `[0] `, `[1,0]<stdout>:` and `[default0]:`; srun's `0: ` and pdsh's `node1: `.
std::string_view without_label(std::string_view line) {
  if (line.starts_with('[') && line.find(']') != std::string_view::npos) {
    line.remove_prefix(line.find(']') + 1);
    for (const std::string_view rest : {"<stdout>", ":"})
      line.remove_prefix(line.starts_with(rest) ? rest.size() : 0);
  } else if (const std::string_view word = topology::first_word(line);
             word.ends_with(':') && !word.starts_with('#')) {
    line.remove_prefix(word.size());
  }
  return detail::trim(line);
}

}  // namespace

void for_each_log_line(const topology::Source& source,
                       const std::function<void(std::string_view, const LogWords&)>& read) {
  source.for_each_line([&](std::string_view labelled) {
    const std::string plain = without_colours(labelled);
    const std::string_view line = without_label(detail::trim(plain));
    if (!line.empty()) read(line, topology::words_of(line));
    return true;
  });
}

bool is_whole_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

Seconds parse_microseconds(std::string_view word) {
  return parse_seconds(fmt::format("{} us", word));
}

CollectiveStudy mpi_call(Collective collective) {
  return {.collective = collective, .type = reduces(collective) ? Type::float32 : Type::uint8};
}

Bytes whole_vector(std::string_view block, Rank ranks) {
  return {std::min(detail::parse_count(block), (max_measured_bytes / ranks) + 1) * ranks};
}

}  // namespace tutti::scenarios
