#include "real/job/slurm.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <memory>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "real/net/address.hpp"

namespace tutti::real {
namespace {

bool is_known_host(const std::string& name) {
  try {
    return !Address::resolve(name + ":1").empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string first_node(std::string_view list) {
  std::string host;
  for (std::size_t i = 0; i < list.size() && list[i] != ','; ++i) {
    if (list[i] != '[') {
      host += list[i];
      continue;
    }
    host += list.substr(i + 1, list.find_first_of(",-]", i) - i - 1);
    i = std::min(list.find(']', i), list.size());
  }
  return host;
}

std::string host_of_node(const std::string& node) {
  if (node.find('\'') != std::string::npos || is_known_host(node)) return node;
  const std::string command = fmt::format("scontrol --oneliner show node '{}' 2>/dev/null", node);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output{popen(command.c_str(), "re"),
                                                               pclose};
  constexpr std::string_view key = "NodeAddr=";
  for (std::array<char, 300> word{};
       output && std::fscanf(output.get(), "%299s", word.data()) == 1;) {
    if (std::string_view{word.data()}.starts_with(key)) return word.data() + key.size();
  }
  return node;
}

// In an uneven tree, a level with no switch above this node is empty. It gets the name of the one
// below, which joins no other nodes. A level with many switches is a long list.
std::string location_from_slurm(std::string_view address, std::size_t max_length) {
  constexpr std::size_t max_part_length = 32;
  const std::vector<std::string_view> parts = detail::split(address, '.');
  std::string location{parts.back()};
  std::string below = location;
  for (auto part = parts.rbegin() + 1; part != parts.rend(); ++part) {
    if (!part->empty()) below = *part;
    if (below.size() > max_part_length) below = fmt::format("{:x}", detail::stable_hash(below));
    location.insert(0, below + ".");
  }
  return parts.back().empty() || location.size() > max_length ? "" : location;
}

}  // namespace tutti::real
