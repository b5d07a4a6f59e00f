// The files that a command writes beside its results.
#pragma once

#include <filesystem>

#include "scenarios/present/format/page.hpp"
#include "scenarios/spec/flags.hpp"

namespace tutti::scenarios {

struct OutputFile {
  std::filesystem::path path;
  std::string content;
};

/// An empty name writes nothing.
struct Outputs {
  std::string report{};
  std::string charts{};  ///< a folder
  std::string trace{};
  bool details = false;  ///< whether the printed answer has the long tables

  /// --report, --charts, --trace
  void declare(Flags& flags, bool traces = true);
  /// --details
  void declare_details(Flags& flags);

  bool need_figures() const { return !report.empty() || !charts.empty(); }

  /// Throws InputError if one could not be written, or its name promises another format.
  void check() const;

  /// The report and the charts.
  std::vector<OutputFile> files_of(const Page& page) const;
};

/// Makes the folder of the charts if it is missing. Throws Error.
void write_files(const std::vector<OutputFile>& files);

}  // namespace tutti::scenarios
