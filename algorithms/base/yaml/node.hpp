// The one way in which tutti reads and writes YAML, and reads settings typed as `key=value`. Every
// error is an InputError that starts with its place: `demo.yaml:7: bandwidth: '100' has no unit`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tutti/error.hpp>
#include <vector>

#include "algorithms/base/place.hpp"

namespace tutti::yaml {

inline constexpr std::size_t max_file_size = std::size_t{32} << 20;
inline constexpr std::size_t max_depth = 32;
inline constexpr std::size_t max_values = 4'000'000;
inline constexpr std::size_t max_aliased_values = 100'000;

/// A scalar, a list or a map that knows where it was written. A map has no key twice.
class Node {
 public:
  enum class Kind : std::uint8_t { scalar, list, map };

  /// An empty map.
  Node() = default;
  /// A value that was typed on the command line; `origin` stands for its place, as `--set`.
  Node(Kind kind, std::string text, std::string_view origin);

  /// A scalar with this node's place and key.
  Node with_text(std::string_view text) const;

  bool is_scalar() const { return kind_ == Kind::scalar; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_map() const { return kind_ == Kind::map; }

  /// The key as it was written. An item of a list has the list's key.
  const std::string& key() const { return key_; }
  /// Throws `file:line: key: message`.
  [[noreturn]] void fail(std::string_view message) const;

  /// Empty for a list or a map.
  const std::string& text_or_empty() const { return text_; }
  /// These throw unless the node is a scalar that is not empty.
  const std::string& text() const;
  std::uint64_t count(std::uint64_t least = 0, std::uint64_t most = UINT64_MAX) const;
  double number() const;
  bool flag() const;
  /// The index of the text in `known`, as detail::index_of_name.
  std::size_t choice(std::string_view what, std::span<const std::string_view> known) const;
  /// A relative path starts from the folder of the file that holds this node.
  std::filesystem::path path() const;
  /// `action()`, with this place put before its InputError.
  template <class Action>
  auto blame(const Action& action) const {
    return detail::at_place([this] { return place(); }, action);
  }
  /// The same for `read(text())`: `node.as(parse_bandwidth)`.
  template <class Read>
  auto as(const Read& read) const {
    const std::string& written = text();
    return blame([&] { return read(written); });
  }

  /// The items of a list. Anything else is a list of itself alone.
  std::span<const Node> items() const;

  /// The values of a map, in the order of writing. An empty scalar is an empty map.
  std::span<const Node> entries() const;
  /// Throws, with the nearest spelling, if the map has a key that is not in `known`.
  void allow(std::span<const std::string_view> known) const;
  void allow(std::initializer_list<std::string_view> known) const;
  /// Keys match whatever their letter case, and with `-` for `_`. Null if it is absent.
  const Node* find(std::string_view key) const;
  /// Throws if it is absent.
  const Node& at(std::string_view key) const;
  /// The trimmed text under a key of this map, or an empty string if it is absent.
  std::string text_or_nothing(std::string_view key) const;

  /// As `find` in a map. In a list, the item with this `name`, or at this index from 0.
  const Node* child(std::string_view part) const;
  /// What a path of such parts leads to, as in `steps.0.size`. Null if it is absent.
  const Node* follow(std::string_view path) const;
  /// Replaces or adds what such a path leads to; null removes it.
  /// Throws InputError if the path before its last part is missing.
  void replace(std::string_view path, const Node* value);

  /// Adds or replaces an entry. `host.overhead` reaches into the map `host`, and creates it;
  /// a scalar that was there becomes that map's `base`.
  void set(std::string_view key, Node value);
  /// As `set`, for a key whose dots are part of its name.
  void put(std::string_view key, Node value);
  /// As `set`, from `key=value`.
  void assign(std::string_view assignment, std::string_view origin);
  /// Adds an item to a list.
  void append(Node item) { children_.push_back(std::move(item)); }
  /// Takes keys as `set` does.
  void erase(std::string_view key);

  /// On one line, as YAML.
  std::string to_string() const;

 private:
  friend class TreeBuilder;
  struct Source {
    std::string name;
    std::filesystem::path folder;
  };

  std::string place() const;

  Kind kind_ = Kind::map;
  int line_ = 0;
  std::shared_ptr<const Source> source_;
  std::string key_;
  std::string text_;
  std::vector<Node> children_;
};

/// `file` names the text in errors, and its folder is where relative paths start.
Node parse(std::string_view text, const std::filesystem::path& file);
Node load(const std::filesystem::path& file);

/// Throws if the map's `version` is not from 1 to `newest`. Without one, it is version 1.
void check_version(const Node& document, std::uint64_t newest = 1);

/// Lower case, with `_` for `-`: the form in which keys are compared.
std::string plain_key(std::string_view key);

/// Nodes to be written, which have no place.
Node scalar(std::string_view text);
Node list();

/// The text of a file that has `version: 1` and this one key.
std::string to_document(std::string_view key, Node value);

}  // namespace tutti::yaml
