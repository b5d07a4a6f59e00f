// A tuning file names the algorithm that `auto` runs, by ranks, hosts, collective and size:
//
//   tutti-tuning 2
//   ranks 8 hosts 4
//   allreduce  0       recursive-doubling
//   allreduce  12KiB   ring:order=topology     # from this size up
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <tutti/algorithm.hpp>

namespace tutti::selection {

class Tuning {
 public:
  static constexpr std::size_t max_file_size = std::size_t{1} << 20;
  static constexpr std::string_view first_line = "tutti-tuning 2";

  /// `name` stands for the text in errors and explanations. Throws InputError with the line.
  Tuning(std::string_view text, std::string name);

  static std::shared_ptr<const Tuning> load(const std::filesystem::path& path);
  /// The file that TUTTI_TUNING names, or null.
  static std::shared_ptr<const Tuning> from_environment();

  struct Finding {
    const Choice* choice = nullptr;  ///< null leaves the call to the model
    std::string reason;
  };
  Finding find(const Shape& shape) const;

  const std::string& name() const { return name_; }
  /// Of the whole text, for ranks to compare.
  std::uint64_t digest() const { return digest_; }

 private:
  /// Ranks and hosts; 0 hosts stands for any number.
  using Job = std::pair<Rank, Rank>;
  struct Entry {
    Bytes from;
    std::optional<Choice> choice;  ///< nothing for `auto`
    std::size_t line = 0;
  };

  void add_entry(Job job, const std::vector<std::string_view>& words, std::size_t line);

  std::string name_;
  std::uint64_t digest_ = 0;
  std::map<std::pair<Job, Collective>, std::vector<Entry>> entries_;
};

}  // namespace tutti::selection
