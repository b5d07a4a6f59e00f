#include "scenarios/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tutti/error.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/present/html/html.hpp"

namespace tutti::scenarios {
namespace {

namespace fs = std::filesystem;

void check_report_path(const fs::path& path) {
  static constexpr auto others = std::to_array<std::string_view>(
      {".svg", ".png", ".jpg", ".jpeg", ".pdf", ".md", ".json", ".csv"});
  detail::check_writable(path);
  if (std::ranges::count(others, detail::to_lower(path.extension().string())) == 0) return;
  throw InputError(
      fmt::format("--report writes HTML, not {}; name the file {}.html. --charts FOLDER saves SVG, "
                  "and --format prints Markdown, JSON or CSV",
                  path.extension().string(), path.stem().string()));
}

void check_chart_folder(fs::path folder) {
  if (!folder.has_filename()) folder = folder.parent_path();
  std::error_code unreadable;
  if (fs::is_directory(folder, unreadable)) return detail::check_writable(folder / "1-1.svg");
  if (fs::exists(folder, unreadable) || detail::to_lower(folder.extension().string()) == ".svg") {
    throw InputError(
        fmt::format("--charts needs a folder, for a file per chart, not '{}'", folder.string()));
  }
  detail::check_writable(folder);
}

}  // namespace

void Outputs::declare(Flags& flags, bool traces) {
  flags.text("--report", "FILE.html", "also write an HTML report with the findings and charts",
             report);
  flags.text("--charts", "FOLDER", "also save each chart in this folder, as SVG", charts);
  if (traces)
    flags.text("--trace", "FILE.json", "also write a timeline of the largest size, for Perfetto",
               trace);
}

void Outputs::declare_details(Flags& flags) {
  flags.toggle("--details", "also print the long tables", details);
}

void Outputs::check() const {
  if (!report.empty()) check_report_path(report);
  if (!charts.empty()) check_chart_folder(charts);
  if (!trace.empty()) detail::check_writable(trace);
  if (!trace.empty() && trace == report)
    throw InputError("--report and --trace name the same file");
  if (!charts.empty() && (charts == report || charts == trace))
    throw InputError("--charts needs a folder, but another output has that name");
}

std::vector<OutputFile> Outputs::files_of(const Page& page) const {
  std::vector<OutputFile> files;
  if (!report.empty()) files.push_back({report, to_html(page)});
  if (charts.empty()) return files;
  for (ChartFile& chart : chart_files(page))
    files.push_back({fs::path{charts} / chart.name, std::move(chart.content)});
  return files;
}

void write_files(const std::vector<OutputFile>& files) {
  for (const auto& [path, content] : files) {
    // If this fails, so does the write, with the cause.
    std::error_code failure;
    fs::create_directory(path.parent_path(), failure);
    detail::write_file(path, content);
  }
}

}  // namespace tutti::scenarios
