#include "scenarios/spec/flags.hpp"

#include <fmt/core.h>

#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/base/values.hpp"

namespace tutti::scenarios {

std::uint64_t parse_count_between(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const std::uint64_t count = detail::parse_count(text);
  if (count < least) throw InputError(fmt::format("{} is below the minimum of {}", count, least));
  if (count > most) throw InputError(fmt::format("{} is above the limit of {}", count, most));
  return count;
}

Items items_of(const yaml::Node& value) {
  Items items;
  for (const yaml::Node& item : value.items()) {
    const Items pieces =
        item.is_list() && &item != &value ? items_of(item) : detail::split(item.text(), ',');
    if (std::ranges::any_of(pieces, &std::string_view::empty)) {
      item.fail(fmt::format("the list '{:.80}' has an empty item", item.text()));
    }
    items.insert(items.end(), pieces.begin(), pieces.end());
  }
  if (items.empty()) value.fail("the list is empty");
  return items;
}

Flag& Flags::single(std::string name, std::string value, std::string help,
                    std::function<void(const std::string&)> read) {
  return add({std::move(name), std::move(value), std::move(help),
              [read = std::move(read)](const yaml::Node& given) {
                (given.items().size() == 1 ? given.items().front() : given).as(read);
              }});
}

Flag& Flags::list(std::string name, std::string help, std::function<void(const Items&)> read) {
  return add(
      {std::move(name), "LIST", std::move(help), [read = std::move(read)](const yaml::Node& given) {
         const Items items = items_of(given);
         given.blame([&] { read(items); });
       }});
}

Flag& Flags::text(std::string name, std::string value, std::string help, std::string& into) {
  return single(std::move(name), std::move(value), std::move(help),
                [&into](const std::string& text) { into = text; });
}

Flag& Flags::toggle(std::string name, std::string help, bool& into) {
  return single(std::move(name), "", std::move(help),
                [&into](const std::string& text) { into = detail::parse_bool(text); });
}

void Flags::add_where(const Flags& group, const std::function<bool()>& applies,
                      const std::string& subject) {
  for (const Flag& flag : group.all()) {
    if (std::ranges::count(flags_, flag.name, &Flag::name) > 0) continue;
    add({flag.name, flag.value, flag.help, [=](const yaml::Node& value) {
           if (!applies()) value.fail("this option applies only to " + subject);
           flag.read(value);
         }});
  }
}

void Flags::read_keys(const yaml::Node& map, std::vector<std::string_view> others) const {
  std::vector<std::string> keys;
  for (const Flag& flag : flags_) keys.push_back(flag.key());
  others.insert(others.end(), keys.begin(), keys.end());
  map.allow(others);
  for (const Flag& flag : flags_) {
    if (const yaml::Node* value = map.find(flag.key())) flag.read(*value);
  }
}

}  // namespace tutti::scenarios
