// The tables of docs/algorithms.md, against the registry and against counted traffic.
#include <gtest/gtest.h>

#include <bit>
#include <fstream>
#include <map>

#include "algorithms/base/text.hpp"
#include "tests/algorithms/variants.hpp"
#include "tests/support/memory_job.hpp"
#include "tests/support/paths.hpp"

namespace tutti::test {
namespace {

struct Row {
  std::string time, messages, bytes, operands, parameters;
};

// By "collective algorithm". A table follows the heading that names its collective.
std::map<std::string, Row> documented() {
  std::ifstream page{source_dir() / "docs/algorithms.md"};
  std::map<std::string, Row> rows;
  std::string collective;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with('#')) collective = line.starts_with("### ") ? line.substr(4) : "";
    if (collective.empty() || !line.starts_with("| `")) continue;
    std::erase(line, '`');
    std::vector<std::string> cells;
    for (const std::string_view cell : detail::split(line, '|')) cells.emplace_back(cell);
    rows[collective + " " + cells.at(1)] = {cells.at(2), cells.at(3), cells.at(4), cells.at(5),
                                            cells.at(6)};
  }
  return rows;
}

// Evaluates the likes of `2k(p-1) + Ln/2`.
struct Formula {
  std::string_view rest;
  const std::map<char, double>& values;

  char peek() {
    rest = detail::trim(rest);
    return rest.empty() ? ')' : rest.front();
  }
  char take() {
    const char next = peek();
    rest.remove_prefix(std::min<std::size_t>(1, rest.size()));
    return next;
  }
  double factor() {
    const char next = take();
    if (next >= '0' && next <= '9') return next - '0';
    return next == '(' ? sum() : values.at(next);
  }
  double product() {
    double value = factor();
    while (peek() != ')' && peek() != '+' && peek() != '-') {
      value = peek() == '/' && take() == '/' ? value / factor() : value * factor();
    }
    return value;
  }
  double sum() {
    double value = product();
    for (char sign = take(); sign != ')'; sign = take())
      value += sign == '+' ? product() : -product();
    return value;
  }
};

std::string operands_of(const Algorithm& algorithm) {
  if (!reduces(algorithm.collective)) return "";
  const std::string order = algorithm.traits.keeps_order ? "in order" : "reordered";
  return algorithm.traits.reproducible ? order + ", reproducible" : order;
}

TEST(Manual, ListsTheRegistry) {
  const std::map<std::string, Row> rows = documented();
  EXPECT_EQ(rows.size(), whole_catalogue().size());
  for (const Algorithm* algorithm : whole_catalogue()) {
    const std::string key = std::string{name_of(algorithm->collective)} + " " + algorithm->name;
    ASSERT_TRUE(rows.contains(key)) << key;
    std::string parameters;
    for (const Parameter& parameter : algorithm->parameters) {
      parameters += (parameters.empty() ? "" : ", ") + parameter.name;
      if (parameter.default_value != "auto") parameters += "=" + parameter.default_value;
    }
    EXPECT_EQ(rows.at(key).time, algorithm->formula) << key;
    EXPECT_EQ(rows.at(key).operands, operands_of(*algorithm)) << key;
    EXPECT_EQ(rows.at(key).parameters, parameters) << key;
  }
}

TEST(Manual, StatesTheTrafficThatIsCounted) {
  const std::map<std::string, Row> rows = documented();
  for (const unsigned ranks : {2U, 8U, 16U}) {
    const MemoryJob job{Hierarchy{static_cast<Rank>(ranks)}};
    const unsigned rounds = std::bit_width(ranks) - 1;
    const std::size_t count = 12UL * ranks;
    const std::map<char, double> values{{'p', ranks},
                                        {'L', rounds},
                                        {'c', 1},
                                        {'D', 1},
                                        {'n', 8 * count},
                                        {'k', count / 4},
                                        {'s', ranks - (1U << ((rounds + 1) / 2))}};
    for (const Algorithm* algorithm : whole_catalogue()) {
      if (algorithm->cost == nullptr || algorithm->spell_out != nullptr) continue;
      const Collective collective = algorithm->collective;
      const Row& row = rows.at(std::string{name_of(collective)} + " " + algorithm->name);
      const std::string text =
          algorithm->name + (row.parameters.starts_with("segment") ? ":segment=32B" : "");
      ASSERT_EQ(job.check({collective, text, has_blocks(collective) ? 12 : count}), "");
      const Cost counted = job.take_traffic();
      EXPECT_DOUBLE_EQ(counted.messages, (Formula{row.messages, values}.sum())) << text;
      EXPECT_DOUBLE_EQ(counted.bytes, (Formula{row.bytes, values}.sum())) << text;
    }
  }
}

}  // namespace
}  // namespace tutti::test
