// From text to a tree of Nodes. yaml-cpp's events are used, since its own tree hides duplicate keys
// and the size of aliases.
#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/yaml/node.hpp"

namespace tutti::yaml {

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const std::filesystem::path& file)
      : source_(std::make_shared<Node::Source>(Node::Source{file.string(), file.parent_path()})) {}

  [[noreturn]] void fail(int line, std::string_view message) const {
    make(Node::Kind::scalar, line).fail(message);
  }

  Node take_root() {
    if (!root_) fail(0, "the file is empty");
    return std::move(*root_);
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!open_.empty()) OnScalar(mark, "", anchor, "");
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Node node = make(Node::Kind::scalar, mark.line + 1);
    node.text_ = text;
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(mark.line + 1, "an alias stands inside what it names");
    charge(found->second, mark.line + 1, open_.size());
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void check_depth(std::size_t depth, int line) const {
    if (depth > max_depth) {
      fail(line, fmt::format("the nesting is deeper than the limit of {}", max_depth));
    }
  }

  void check_values(std::size_t values, int line) const {
    if (values > max_values) {
      fail(line, fmt::format("the file has more values than the limit of {}", max_values));
    }
  }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Node> key{};
    std::map<std::string, int> key_lines{};
  };

  Node make(Node::Kind kind, int line) const {
    Node node;
    node.kind_ = kind;
    node.line_ = line;
    node.source_ = source_;
    return node;
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    check_depth(open_.size() + 1, mark.line + 1);
    open_.push_back({make(kind, mark.line + 1), anchor});
  }

  void close() {
    Open last = std::move(open_.back());
    open_.pop_back();
    add(std::move(last.node), last.anchor);
  }

  // Anchors and aliases are copies, so both count towards the limit.
  void charge(const Node& node, int line, std::size_t depth) {
    check_depth(depth, line);
    aliased_ += 1 + (node.text_.size() + node.key_.size()) / 256;
    if (aliased_ > max_aliased_values) {
      fail(line, fmt::format("aliases expand past the limit of {} values", max_aliased_values));
    }
    for (const Node& child : node.children_) charge(child, line, depth + 1);
  }

  static void name(Node& node, const std::string& key) {
    node.key_ = key;
    if (!node.is_list()) return;
    for (Node& item : node.children_) name(item, key.substr(0, 80));
  }

  void add(Node node, YAML::anchor_t anchor) {
    check_values(++values_, node.line_);
    if (anchor != YAML::NullAnchor) {
      charge(node, node.line_, open_.size());
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (root_) node.fail("a second document starts here; a file holds one");
      root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.is_map() && !parent.key) {
      if (!node.is_scalar() || node.text_.empty()) node.fail("a key must be a plain name");
      const auto [first, fresh] = parent.key_lines.emplace(plain_key(node.text_), node.line_);
      if (!fresh) {
        node.fail(fmt::format("duplicate key '{:.80}': it is also on line {}", node.text_,
                              first->second));
      }
      parent.key = std::move(node);
      return;
    }
    if (parent.key) {
      name(node, parent.key->text_);
      node.line_ = parent.key->line_;
      parent.key.reset();
    }
    parent.node.children_.push_back(std::move(node));
  }

  std::shared_ptr<const Node::Source> source_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::optional<Node> root_;
  std::size_t values_ = 0;
  std::size_t aliased_ = 0;
};

namespace {

// Removes and returns the first line, with its line end.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

bool is_blank_or_comment(std::string_view line) {
  line = detail::trim(line);
  return line.empty() || line[0] == '#';
}

// YAML forbids tabs in indentation, but their meaning is plain unless other lines use spaces.
void check_indentation(std::string_view text, const TreeBuilder& errors) {
  int first_with_tab = 0;
  int first_with_space = 0;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const std::string_view margin = line.substr(0, line.find_first_not_of(" \t"));
    int& first = margin.find('\t') != std::string_view::npos ? first_with_tab : first_with_space;
    if (first == 0 && !margin.empty() && !is_blank_or_comment(line)) first = number;
  }
  if (first_with_tab == 0 || first_with_space == 0) return;
  errors.fail(
      first_with_tab,
      fmt::format(
          "this line is indented with a tab, and line {} with spaces; use spaces throughout",
          first_with_space));
}

// Tab stops are eight columns apart, and the dash of a list's item takes one of them. Tabs after
// the margin are part of the text.
std::string with_margins_of_spaces(std::string_view text) {
  constexpr std::size_t widest_margin = 256;
  std::string spaced;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    std::string margin{line.substr(0, std::min(line.find_first_not_of(" \t-"), widest_margin))};
    const std::string_view rest = line.substr(margin.size());
    boost::replace_all(margin, "-\t", "-       ");
    boost::replace_all(margin, "\t", "        ");
    spaced.append(margin).append(rest);
  }
  return spaced;
}

// yaml-cpp reads everything between brackets before its first event, so limits are checked ahead of
// it. Brackets in quotes and comments are counted too, which the slack allows for.
void check_limits(std::string_view text, const TreeBuilder& errors) {
  constexpr std::size_t slack = 1000;
  std::size_t depth = 0;
  std::size_t values = 0;
  int line = 1;
  char before = '\n';
  bool in_comment = false;  // one that has a line to itself
  bool in_margin = true;
  for (const char c : text) {
    if (c == '\n') ++line;
    in_comment = c != '\n' && (in_comment || (in_margin && c == '#'));
    in_margin = c == '\n' || (in_margin && c == ' ');
    if (in_comment) continue;
    if (c == '[' || c == '{') errors.check_depth(std::max(++depth, slack) - slack, line);
    if ((c == ']' || c == '}') && depth > 0) --depth;
    const bool item = std::exchange(before, c) == '-' && c == ' ';
    if (item || c == ',' || c == '[' || c == '{' || c == ':') errors.check_values(++values, line);
  }
}

// A line that is not `key: value` is read as the start of a long key, so yaml-cpp blames the next.
void check_line_before(std::string_view text, const YAML::Exception& error,
                       const TreeBuilder& errors) {
  if (error.msg != YAML::ErrorMsg::MAP_VALUE) return;
  std::string_view last;
  int last_number = 0;
  for (int number = 1; number <= error.mark.line && !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (is_blank_or_comment(line)) continue;
    last = detail::trim(line);
    last_number = number;
  }
  const bool has_key = last.ends_with(':') || last.find(": ") != std::string_view::npos ||
                       last.find(":\t") != std::string_view::npos;
  if (last.empty() || has_key || last.starts_with('-') || last.ends_with(']')) return;
  errors.fail(
      last_number,
      fmt::format("expected 'key: value', with a plain space after the colon, not '{:.60}'", last));
}

}  // namespace

Node parse(std::string_view text, const std::filesystem::path& file) {
  TreeBuilder builder{file};
  if (text.size() > max_file_size) {
    builder.fail(0,
                 fmt::format("the file is larger than the limit of {} MiB", max_file_size >> 20U));
  }
  check_indentation(text, builder);
  const std::string spaced = with_margins_of_spaces(text);
  check_limits(spaced, builder);
  std::istringstream stream{spaced};
  try {
    YAML::Parser parser{stream};
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
  } catch (const YAML::Exception& error) {
    check_line_before(spaced, error, builder);
    builder.fail(error.mark.line + 1,
                 fmt::format("this is not valid YAML ({}); check indentation, brackets and quotes",
                             error.msg));
  }
  return builder.take_root();
}

Node load(const std::filesystem::path& file) {
  return parse(detail::read_text_file(file, max_file_size), file);
}

}  // namespace tutti::yaml
