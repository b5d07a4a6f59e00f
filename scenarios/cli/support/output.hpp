// The command's standard output and standard error.
#pragma once

#include <tutti/study.hpp>

#include "scenarios/present/format/results.hpp"
#include "scenarios/spec/flags.hpp"

namespace tutti::scenarios {

/// --format
void declare_format(Flags& flags, Format& format);

/// Writes to standard output at once. Throws Error if the disk is full or the pipe is closed.
void print(std::string_view text);
void print(const Results& results, Format format);

/// A line on standard error, after `tutti: `.
void warn(std::string_view message);

/// Says on standard error what the cache has saved, if there is one.
void report_cache(const StudyOptions& options);

}  // namespace tutti::scenarios
