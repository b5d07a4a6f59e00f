#include "python/bindings/studies/keywords.hpp"

#include <algorithm>

#include "algorithms/base/spelling.hpp"

namespace tutti::python {

void read_keywords(const scenarios::Flags& flags, const Keywords& keywords) {
  using Kind = yaml::Node::Kind;
  std::vector<std::string> keys;
  for (const scenarios::Flag& flag : flags.all()) keys.push_back(flag.key());
  const std::vector<std::string_view> known(keys.begin(), keys.end());
  for (const auto& [key, value] : keywords) {
    if (std::ranges::count(known, key) == 0)
      throw InputError(detail::unknown_name("argument", key, known));
  }
  for (const scenarios::Flag& flag : flags.all()) {
    const auto given = keywords.find(flag.key());
    if (given == keywords.end()) continue;
    if (const auto* text = std::get_if<std::string>(&given->second)) {
      flag.read({Kind::scalar, *text, flag.name});
      continue;
    }
    yaml::Node list{Kind::list, "", flag.name};
    for (const std::string& item : std::get<1>(given->second))
      list.append({Kind::scalar, item, flag.name});
    for (const yaml::Node& value :
         flag.repeatable ? list.items() : std::span<const yaml::Node>{&list, 1})
      flag.read(value);
  }
}

}  // namespace tutti::python
