#include "scenarios/study/keys.hpp"

#include <algorithm>

namespace tutti::scenarios {

std::string key_of(const Flag& flag) {
  std::string key = flag.name.substr(2);
  std::ranges::replace(key, '-', '_');
  return key;
}

void read_keys(const Flags& flags, const yaml::Node& map, std::vector<std::string_view> others) {
  std::vector<std::string> keys;
  for (const Flag& flag : flags.all()) keys.push_back(key_of(flag));
  others.insert(others.end(), keys.begin(), keys.end());
  map.allow(others);
  for (const Flag& flag : flags.all()) {
    const yaml::Node* value = map.find(key_of(flag));
    if (value == nullptr) continue;
    const std::string text = as_typed(*value);
    if (text.empty()) value->fail("it is empty");
    try {
      flag.read(text);
    } catch (const InputError& error) {
      value->fail(error.what());
    }
  }
}

std::string as_typed(const yaml::Node& value) {
  if (value.is_scalar()) return value.text();
  std::string text;
  for (const yaml::Node& part : value.is_map() ? value.entries() : value.items()) {
    if (!text.empty()) text += ',';
    text += value.is_map() ? part.key() + "=" + as_typed(part) : as_typed(part);
  }
  return text;
}

}  // namespace tutti::scenarios
