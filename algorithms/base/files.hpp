// Every file that tutti reads or writes goes through here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace tutti::detail {

inline constexpr std::size_t max_text_file_size = std::size_t{256} << 20;

/// A text file as UTF-8 with `\n` line ends, plain spaces and no byte-order mark. Throws InputError
/// if it cannot be read, is not text, or is larger than `limit` bytes.
std::string read_text_file(const std::filesystem::path& path,
                           std::size_t limit = max_text_file_size);

/// A file's raw bytes. Throws InputError if it cannot be read, or is larger than `limit` bytes.
std::string read_bytes(const std::filesystem::path& path, std::size_t limit);

/// A digest of the text files that this thread reads while it lives.
class InputDigest {
 public:
  InputDigest();
  InputDigest(const InputDigest&) = delete;
  InputDigest& operator=(const InputDigest&) = delete;
  ~InputDigest();

  std::uint64_t value() const { return value_; }
  /// Counts text that was read earlier as read again.
  static void add(std::string_view text);

 private:
  InputDigest* outer_;
  std::uint64_t value_ = 0;
};

/// Writes the whole file or leaves it as it was. Throws Error.
void write_file(const std::filesystem::path& path, std::string_view content);

/// While one lives, check_writable refuses the files that its thread has read.
class InputGuard {
 public:
  InputGuard();
  InputGuard(const InputGuard&) = delete;
  InputGuard& operator=(const InputGuard&) = delete;
  ~InputGuard();
};

/// Adds a file that is not read by read_text_file to those that an InputGuard protects.
void guard_input(const std::filesystem::path& path);

/// Throws InputError if write_file could not create `path`, or would replace an input. For use
/// after reading and before long work.
void check_writable(const std::filesystem::path& path);

}  // namespace tutti::detail
