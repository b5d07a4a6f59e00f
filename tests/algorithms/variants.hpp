// The jobs and the parameter settings over which algorithms are tested.
#pragma once

#include <string>
#include <tutti/registry.hpp>
#include <vector>

namespace tutti::test {

/// Ranks distributed over `domains[0]` hosts, which are distributed over `domains[1]` switches, and
/// so on.
inline Hierarchy round_robin(Rank ranks, const std::vector<int>& domains) {
  std::vector<std::vector<int>> labels(domains.size());
  for (Rank rank = 0; rank < ranks; ++rank) {
    int label = rank;
    for (std::size_t level = 0; level < domains.size(); ++level) {
      labels[level].push_back(label %= domains[level]);
    }
  }
  return Hierarchy{labels};
}

/// The same with each host and switch filled in turn.
inline Hierarchy filled(Rank ranks, const std::vector<int>& domains) {
  std::vector<std::vector<int>> labels;
  for (const int count : domains) {
    std::vector<int>& level = labels.emplace_back();
    for (Rank rank = 0; rank < ranks; ++rank) level.push_back(rank * count / ranks);
  }
  return Hierarchy{labels};
}

inline std::vector<const Algorithm*> whole_catalogue() {
  std::vector<const Algorithm*> all;
  for (const Collective collective : all_collectives) {
    for (const Algorithm* algorithm : algorithms_for(collective)) all.push_back(algorithm);
  }
  return all;
}

/// The algorithm with every combination of a few values for its numbers, sizes and words.
inline std::vector<std::string> variants_of(const Algorithm& algorithm,
                                            const std::string& size = "24B") {
  std::vector<std::string> texts{algorithm.name};
  for (const Parameter& parameter : algorithm.parameters) {
    std::vector<std::string> values = parameter.words;
    if (parameter.kind == Parameter::Kind::number)
      values = {"3", std::to_string(std::min<std::size_t>(parameter.maximum, 1000000))};
    if (parameter.kind == Parameter::Kind::bytes) values = {size};
    std::erase(values, parameter.default_value);
    if (parameter.name == "levels") values.pop_back();  // no test has more than three
    if (parameter.name == "leaders") values = {"all"};  // short vectors have one anyway
    for (const std::string& text : std::vector{texts}) {
      for (const std::string& value : values) {
        texts.push_back(text + (text == algorithm.name ? ":" : ",") + parameter.name + "=" + value);
      }
    }
  }
  return texts;
}

}  // namespace tutti::test
