#include "scenarios/cli/support/command_line.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <tutti/error.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/present/format/table.hpp"

namespace tutti::scenarios {
namespace {

bool is_argument(const Flag& flag) { return !flag.name.starts_with('-'); }

std::string help_line(const Flag& flag) {
  constexpr std::size_t help_column = 30;
  std::string lead = "  " + flag.name;
  if (!is_argument(flag)) lead += " " + flag.value;
  lead.resize(std::max(help_column, lead.size() + 2), ' ');
  return wrapped(flag.help, lead);
}

const CLI::Option* declare(CLI::App& app, const Flag& flag) {
  if (flag.value.empty() && !is_argument(flag)) return app.add_flag(flag.name);
  CLI::Option* option = app.add_option(flag.name)->expected(1)->allow_extra_args(false);
  return is_argument(flag) ? option : option->take_all();
}

void read(const Flag& flag, const std::vector<std::string>& values) {
  const std::string_view name = detail::split(flag.name, ',').back();
  if (values.empty() && flag.required) {
    throw InputError(fmt::format("{} is required: {}", name, flag.help));
  }
  if (values.size() > 1 && !flag.repeatable) {
    throw InputError(fmt::format("{} is given twice", name));
  }
  const bool is_switch = flag.value.empty() && !is_argument(flag);
  for (const std::string& value : values) {
    if (value.empty() && !is_switch) throw InputError(fmt::format("{}: the value is empty", name));
    flag.read(
        {yaml::Node::Kind::scalar, value.empty() ? "true" : value, is_argument(flag) ? "" : name});
  }
}

}  // namespace

void CommandLine::rest(std::string name, std::string help, std::vector<std::string>& into) {
  rest_flag_ = {.name = std::move(name), .value = "", .help = std::move(help), .read = {}};
  rest_ = &into;
}

void CommandLine::parse() const {
  CLI::App app;
  app.allow_extras()->prefix_command(rest_ != nullptr);
  std::vector<const CLI::Option*> options;
  for (const Flag& flag : all()) options.push_back(declare(app, flag));
  try {
    app.parse(std::vector<std::string>(words_.rbegin(), words_.rend()));
  } catch (const CLI::CallForHelp&) {
    print(help());
    throw HelpShown{};
  } catch (const CLI::ArgumentMismatch&) {
    throw InputError(fmt::format("{} needs a value", words_.back()));
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }

  // In `--sizes --format json`, CLI11 takes the second flag for the value of the first.
  for (const CLI::Option* option : options) {
    for (const std::string& value : option->results()) {
      if (value.starts_with("--") && app.get_option_no_throw(value) != nullptr) {
        throw InputError(fmt::format("{} needs a value", option->get_name()));
      }
    }
  }

  std::vector<std::string> extra = app.remaining();
  const bool separated = !extra.empty() && extra.front() == "--";
  if (separated) extra.erase(extra.begin());
  if (!extra.empty() && (rest_ == nullptr || (!separated && extra.front().starts_with('-')))) {
    refuse_extra(extra.front());
  }
  for (std::size_t i = 0; i < options.size(); ++i) read(all()[i], options[i]->results());
  if (rest_ == nullptr) return;
  if (extra.empty()) {
    throw InputError(fmt::format("{} is required: {}", rest_flag_.name, rest_flag_.help));
  }
  *rest_ = std::move(extra);
}

void CommandLine::refuse_extra(const std::string& word) const {
  if (!word.starts_with('-')) {
    throw InputError(
        fmt::format("unexpected argument '{}'; see 'tutti {} --help'", word, command_.name));
  }
  std::vector<std::string_view> known{"--help"};
  for (const Flag& flag : all()) {
    if (!is_argument(flag)) known.push_back(detail::split(flag.name, ',').back());
  }
  throw InputError(detail::unknown_name("flag", word.substr(0, word.find('=')), known));
}

std::string CommandLine::help() const {
  std::string usage = fmt::format("Usage: tutti {}", command_.name);
  std::string arguments;
  std::string flags;
  for (const Flag& flag : all()) {
    (is_argument(flag) ? arguments : flags) += help_line(flag);
    if (is_argument(flag)) {
      usage += flag.required ? " " + flag.name : " [" + flag.name + "]";
    } else if (flag.required) {
      usage += fmt::format(" {} {}", detail::split(flag.name, ',').front(), flag.value);
    }
  }
  usage += " [FLAGS]";
  if (rest_ != nullptr) {
    usage += fmt::format(" -- {}...", rest_flag_.name);
    arguments += help_line(rest_flag_);
  }
  if (command_.more_help != nullptr) flags += '\n' + command_.more_help();
  std::string text = fmt::format(
      "{}\n{}\n\n{}{}\nExamples:\n",
      wrapped(command_.summary, fmt::format("tutti {}: ", command_.name)), usage, arguments, flags);
  for (const std::string_view example : detail::split(command_.examples, '\n')) {
    text += fmt::format("  {}\n", example);
  }
  return text;
}

}  // namespace tutti::scenarios
