#include "scenarios/present/fabric/drawing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace tutti::scenarios {
namespace {

constexpr std::size_t max_label_length = 14;

bool is_punctuation(char letter) { return std::ispunct(static_cast<unsigned char>(letter)) != 0; }

// Up to the last punctuation mark that all have in common.
void drop_shared_start(std::vector<std::string>& names) {
  const std::string first = names.front();
  auto end = first.end();
  for (const std::string& name : names)
    end =
        std::mismatch(first.begin(), end, name.begin(), name.end() - (name.empty() ? 0 : 1)).first;
  while (end != first.begin() && !is_punctuation(end[-1])) --end;
  for (std::string& name : names) name.erase(0, static_cast<std::size_t>(end - first.begin()));
}

void drop_shared_words(std::vector<std::string>& names) {
  for (int side = 0; side < 2; ++side) {
    drop_shared_start(names);
    for (std::string& name : names) std::ranges::reverse(name);
  }
}

// The end of a name is kept, because names tend to differ there.
std::string last_letters(const std::string& name, std::size_t count) {
  std::size_t start = name.size();
  while (start > 0 &&
         (continues_letter(name[start]) || width_of(std::string_view{name}.substr(start)) < count))
    --start;
  return name.substr(start);
}

}  // namespace

std::string name_of_group(const topology::Topology& topology, const Nodes& group) {
  const std::string& first = topology.names[group.front()];
  return group.size() == 1 ? first : fmt::format("{} and {} more", first, group.size() - 1);
}

std::vector<std::string> labels_of(const topology::Topology& topology,
                                   const std::vector<Nodes>& groups) {
  std::vector<std::string> labels;
  for (const Nodes& group : groups) labels.push_back(topology.names[group.front()]);
  const auto is_long = [](const std::string& name) { return width_of(name) > max_label_length; };
  if (labels.size() > 1 && std::ranges::any_of(labels, is_long)) drop_shared_words(labels);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (is_long(labels[i])) labels[i] = "…" + last_letters(labels[i], max_label_length - 1);
    if (groups[i].size() > 1) labels[i] += fmt::format(" +{}", groups[i].size() - 1);
  }
  return labels;
}

}  // namespace tutti::scenarios
