// A reader for each format. All throw InputError with the place.
#pragma once

#include <memory>

#include "scenarios/spec/logs/measured.hpp"
#include "scenarios/spec/logs/noise.hpp"

namespace tutti::scenarios {

/// These return whether the text is of their format. JSON is that of `tutti bench`, of
/// `tutti validate` or of nccl-tests.
bool read_json(const topology::Source& source, const LogFacts& facts, Measurements& into);
bool read_csv(const topology::Source& source, const LogFacts& facts, Measurements& into);

std::unique_ptr<TableReader> nccl_tests_reader(const LogFacts& facts, Measurements& into);
std::unique_ptr<TableReader> osu_reader(const LogFacts& facts, Measurements& into);
std::unique_ptr<TableReader> imb_reader(const LogFacts& facts, Measurements& into);

}  // namespace tutti::scenarios
