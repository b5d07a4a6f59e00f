// A reader for each format. All throw InputError with the place.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "scenarios/spec/logs/measured.hpp"
#include "sim/formats/importers/source.hpp"

namespace tutti::scenarios {

/// What `tutti bench --format json` and `tutti validate --format json` write.
void read_json_rows(const topology::Source& source, Measurements& into);

/// These say whether the text is of their format. A job's output may hold several.
bool read_csv_rows(const topology::Source& source, const LogFacts& facts, Measurements& into);
bool read_nccl_tests(const topology::Source& source, const LogFacts& facts, Measurements& into);
bool read_osu(const topology::Source& source, const LogFacts& facts, Measurements& into);
bool read_imb(const topology::Source& source, const LogFacts& facts, Measurements& into);

using LogWords = std::vector<std::string_view>;

/// Calls `read(line, words)` for each line, without colours and a launcher's label.
void for_each_log_line(const topology::Source& source,
                       const std::function<void(std::string_view, const LogWords&)>& read);

bool is_whole_number(std::string_view word);
Seconds parse_microseconds(std::string_view word);

/// MPI's benchmarks reduce floats, and move bytes otherwise.
CollectiveStudy mpi_call(Collective collective);
/// Where they give the size of one rank's block, that of the whole vector.
Bytes whole_vector(std::string_view block, Rank ranks);

}  // namespace tutti::scenarios
