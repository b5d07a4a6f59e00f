#include <fmt/core.h>

#include <algorithm>
#include <tutti/error.hpp>
#include <tutti/registry.hpp>

#include "algorithms/base/place.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"

namespace tutti {
namespace {

std::string_view name_in(std::string_view text) { return text.substr(0, text.find(':')); }

std::string_view settings_in(std::string_view text) {
  return text.substr(std::min(text.size(), name_in(text).size() + 1));
}

std::shared_ptr<const Choice> read_nested(Collective collective, std::string_view text) {
  if (text == "auto") return nullptr;
  std::string settings{settings_in(text)};
  std::ranges::replace(settings, ':', ',');
  return std::make_shared<const Choice>(find_algorithm(collective, name_in(text)), settings);
}

}  // namespace

Choice::Choice(Collective collective, std::string_view text)
    : Choice(find_algorithm(collective, name_in(text)), settings_in(text)) {
  text_ = text;
}

Choice::Choice(const Algorithm& algorithm, std::string_view settings)
    : algorithm_(&algorithm),
      text_(settings.empty() ? algorithm.name : fmt::format("{}:{}", algorithm.name, settings)) {
  std::vector<std::string_view> names;
  for (const Parameter& parameter : algorithm.parameters) {
    names.push_back(parameter.name);
    values_.push_back(read(parameter, parameter.default_value));
  }
  if (settings.empty()) return;
  if (names.empty())
    throw InputError(fmt::format("{}: {} has no parameters", text_, algorithm.name));
  std::vector<bool> given(names.size());
  for (const std::string_view setting : detail::split(settings, ',')) {
    detail::at_place(text_, [&] {
      const std::size_t equals = setting.find('=');
      if (equals == std::string_view::npos) {
        throw InputError(fmt::format("'{}' is not key=value", setting));
      }
      const std::size_t i = detail::index_of_name("parameter", setting.substr(0, equals), names);
      if (given[i]) throw InputError(fmt::format("{} is given twice", names[i]));
      given[i] = true;
      values_[i] = read(algorithm.parameters[i], detail::trim(setting.substr(equals + 1)));
    });
  }
}

Choice::Value Choice::read(const Parameter& parameter, std::string_view text) {
  if (parameter.kind == Parameter::Kind::algorithms) {
    Value value{std::string{text}};
    for (const std::string_view entry : detail::split(text, '/')) {
      value.nested.push_back(read_nested(parse_collective(parameter.name), entry));
    }
    return value;
  }
  if (parameter.kind == Parameter::Kind::word) {
    if (parameter.words.empty()) return {std::string{text}};
    const std::vector<std::string_view> words(parameter.words.begin(), parameter.words.end());
    return {parameter.words[detail::index_of_name(parameter.name, text, words)]};
  }
  if (text == "auto" && parameter.default_value == "auto") return {"auto", 0};
  const std::size_t number = parameter.kind == Parameter::Kind::bytes ? parse_bytes(text).value
                                                                      : detail::parse_count(text);
  if (number < parameter.minimum) {
    throw InputError(fmt::format("{} must be at least {}", parameter.name, parameter.minimum));
  }
  if (number > parameter.maximum) {
    throw InputError(fmt::format("{} must be at most {}", parameter.name, parameter.maximum));
  }
  return {std::string{text}, number};
}

const Choice::Value& Choice::value_of(std::string_view parameter) const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (algorithm_->parameters[i].name == parameter) return values_[i];
  }
  throw Error(fmt::format("{} declares no parameter '{}'", algorithm_->name, parameter));
}

std::size_t Choice::number(std::string_view parameter) const { return value_of(parameter).number; }

const std::string& Choice::word(std::string_view parameter) const {
  return value_of(parameter).word;
}

const Choice* Choice::nested(std::string_view parameter, std::size_t index) const {
  const auto& list = value_of(parameter).nested;
  return list.empty() ? nullptr : list[std::min(index, list.size() - 1)].get();
}

std::string Choice::refusal(const Shape& shape) const {
  if (reduces(shape.collective)) {
    if (!shape.commutative && !algorithm_->traits.keeps_order) {
      return "it reorders operands, and the operator is not commutative";
    }
    if (shape.reproducible && !algorithm_->traits.reproducible) {
      return "its bits depend on the vector length or the placement, so it is not reproducible";
    }
  }
  return algorithm_->refusal == nullptr ? std::string{} : algorithm_->refusal(shape, *this);
}

}  // namespace tutti
