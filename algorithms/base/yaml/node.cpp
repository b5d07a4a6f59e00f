#include "algorithms/base/yaml/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/values.hpp"

namespace tutti::yaml {

Node::Node(Kind kind, std::string text, std::string_view origin)
    : kind_(kind),
      source_(std::make_shared<Source>(Source{std::string{origin}, {}})),
      text_(std::move(text)) {}

Node Node::with_text(std::string_view text) const {
  Node node;
  node.kind_ = Kind::scalar;
  node.line_ = line_;
  node.source_ = source_;
  node.key_ = key_;
  node.text_ = text;
  return node;
}

std::string Node::place() const {
  const std::string file = detail::file_line(source_ ? source_->name : "", line_);
  return file + (file.empty() || key_.empty() ? "" : ": ") + key_.substr(0, 80);
}

void Node::fail(std::string_view message) const { detail::fail_at(place(), message); }

const std::string& Node::text() const {
  if (!is_scalar()) fail(fmt::format("expected one value, not a {}", is_list() ? "list" : "map"));
  if (text_.empty()) fail("the value is missing");
  return text_;
}

std::uint64_t Node::count(std::uint64_t least, std::uint64_t most) const {
  const std::uint64_t value = as(detail::parse_count);
  if (value < least) fail(fmt::format("{} is too small: the least is {}", value, least));
  if (value > most) fail(fmt::format("{} is above the limit of {}", value, most));
  return value;
}

double Node::number() const {
  const std::string_view written = detail::trim(text());
  double value = 0;
  const auto [end, error] = std::from_chars(written.begin(), written.end(), value);
  if (error != std::errc{} || end != written.end() || !std::isfinite(value)) {
    fail(fmt::format("'{}' is not a number, such as 0.95", written));
  }
  return value;
}

bool Node::flag() const { return as(detail::parse_bool); }

std::size_t Node::choice(std::string_view what, std::span<const std::string_view> known) const {
  return as([&](std::string_view name) { return detail::index_of_name(what, name, known); });
}

std::filesystem::path Node::path() const {
  const std::string& written = text();
  return source_ ? source_->folder / written : std::filesystem::path{written};
}

std::span<const Node> Node::items() const {
  return is_list() ? std::span{children_} : std::span{this, 1};
}

std::span<const Node> Node::entries() const {
  if (is_list()) fail("expected keys with values, not a list");
  if (!text_.empty()) {
    fail(fmt::format("expected keys with values, as in 'key: value', not '{:.60}'", text_));
  }
  return children_;
}

void Node::allow(std::span<const std::string_view> known) const {
  for (const Node& entry : entries()) {
    if (std::ranges::find(known, plain_key(entry.key_), plain_key) != known.end()) continue;
    Node line = entry.with_text("");
    line.key_ = key_;
    line.fail(detail::unknown_name("key", entry.key_, known));
  }
}

void Node::allow(std::initializer_list<std::string_view> known) const { allow(std::span{known}); }

const Node* Node::find(std::string_view key) const {
  const std::string wanted = plain_key(key);
  for (const Node& entry : entries()) {
    if (plain_key(entry.key_) == wanted) return &entry;
  }
  return nullptr;
}

const Node& Node::at(std::string_view key) const {
  const Node* entry = find(key);
  if (entry == nullptr) fail(fmt::format("the key '{}' is missing", key));
  return *entry;
}

std::string Node::text_or_nothing(std::string_view key) const {
  const Node* value = find(key);
  return value == nullptr ? "" : std::string{detail::trim(value->text())};
}

const Node* Node::child(std::string_view part) const {
  if (!is_list()) return is_map() ? find(part) : nullptr;
  for (const Node& item : children_) {
    const Node* name = item.is_map() ? item.find("name") : nullptr;
    if (name != nullptr && plain_key(name->text_) == plain_key(part)) return &item;
  }
  for (std::size_t i = 0; i < children_.size(); ++i) {
    if (std::to_string(i) == part) return &children_[i];
  }
  return nullptr;
}

const Node* Node::follow(std::string_view path) const {
  const Node* node = this;
  for (const std::string_view part : detail::split(path, '.'))
    node = node != nullptr ? node->child(part) : nullptr;
  return node;
}

void Node::replace(std::string_view path, const Node* value) {
  const std::size_t dot = path.find('.');
  const std::string_view part = path.substr(0, dot);
  const Node* found = child(part);
  if (found == nullptr && dot == std::string_view::npos && is_map() && value != nullptr)
    return put(part, *value);
  if (found == nullptr) throw InputError(fmt::format("'{}' has no '{}'", key_, part));
  const auto place = children_.begin() + (found - children_.data());
  if (dot != std::string_view::npos) return place->replace(path.substr(dot + 1), value);
  if (value == nullptr) {
    children_.erase(place);
    return;
  }
  const std::string key = place->key_;
  *place = *value;
  place->key_ = key;
}

void Node::set(std::string_view key, Node value) {
  const std::size_t dot = key.find('.');
  const std::string_view first = key.substr(0, dot);
  if (dot != std::string_view::npos) {
    Node inner = value.with_text("");
    if (const Node* old = find(first); old != nullptr && old->is_map()) {
      inner = *old;
    } else if (old != nullptr && old->is_scalar() && !old->text_.empty()) {
      inner.put("base", *old);
    }
    if (std::ranges::count(key, '.') > std::ptrdiff_t{max_depth})
      value.fail(fmt::format("a key has more parts than the limit of {}", max_depth));
    inner.set(key.substr(dot + 1), std::move(value));
    value = std::move(inner);
  }
  put(first, std::move(value));
}

void Node::put(std::string_view key, Node value) {
  value.key_ = key;
  if (const Node* old = find(key)) {
    children_[static_cast<std::size_t>(old - children_.data())] = std::move(value);
  } else {
    kind_ = Kind::map;
    children_.push_back(std::move(value));
  }
}

void Node::assign(std::string_view assignment, std::string_view origin) {
  const std::size_t equals = assignment.find('=');
  const std::string_view key = detail::trim(assignment.substr(0, equals));
  if (equals == std::string_view::npos || key.empty()) {
    detail::fail_at(origin, fmt::format("'{}' is not key=value", assignment));
  }
  set(key, Node{Kind::scalar, std::string{detail::trim(assignment.substr(equals + 1))}, origin});
}

void Node::erase(std::string_view key) {
  const std::size_t dot = key.find('.');
  const Node* entry = is_map() ? find(key.substr(0, dot)) : nullptr;
  if (entry == nullptr) return;
  const auto place = children_.begin() + (entry - children_.data());
  if (dot != std::string_view::npos) return place->erase(key.substr(dot + 1));
  children_.erase(place);
}

void check_version(const Node& document, std::uint64_t newest) {
  const Node* version = document.find("version");
  if (version != nullptr && version->count(1) > newest) {
    version->fail(fmt::format("the file has version {}, and this tutti reads up to version {}",
                              version->count(), newest));
  }
}

std::string plain_key(std::string_view key) {
  std::string plain = detail::to_lower(key);
  std::ranges::replace(plain, '-', '_');
  return plain;
}

Node scalar(std::string_view text) { return Node{}.with_text(text); }

Node list() { return {Node::Kind::list, "", ""}; }

}  // namespace tutti::yaml
