// A tuning file names the algorithm that `auto` runs, by rank count, collective and size:
//
//   tutti-tuning 1
//   ranks 8
//   allreduce  0       recursive-doubling
//   allreduce  12KiB   ring:order=topology     # from this size up
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <tutti/registry.hpp>

#include "algorithms/runtime/selector.hpp"

namespace tutti::selection {

class Tuning final : public detail::Selector {
 public:
  static constexpr std::size_t max_file_size = std::size_t{1} << 20;
  static constexpr std::string_view first_line = "tutti-tuning 1";

  /// With no entries.
  Tuning() = default;
  /// `name` stands for the text in errors and explanations. Throws InputError with the line.
  Tuning(std::string_view text, std::string name);

  static std::shared_ptr<const Tuning> load(const std::filesystem::path& path);
  /// The file that TUTTI_TUNING names, or null.
  static std::shared_ptr<const Tuning> from_environment();

  /// The entry's algorithm if it can serve `shape`, and else that of the built-in rules.
  Selection select(const Shape& shape) const override;

  /// Of the whole text, for ranks to compare.
  std::uint64_t digest() const { return digest_; }

 private:
  struct Entry {
    Bytes from;
    std::optional<Choice> choice;  ///< nothing for `auto`
    std::size_t line = 0;
  };

  void add_entry(Rank ranks, const std::vector<std::string_view>& words, std::size_t line);

  std::string name_;
  std::uint64_t digest_ = 0;
  std::map<std::pair<Rank, Collective>, std::vector<Entry>> entries_;
};

}  // namespace tutti::selection
