// What `tutti calibrate` writes and prints.
#pragma once

#include <string>

#include "algorithms/base/yaml/node.hpp"
#include "scenarios/measure/calibration/from_files.hpp"
#include "scenarios/measure/calibration/live.hpp"
#include "scenarios/present/format/page.hpp"
#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {

struct CalibrationAnswer {
  std::string file;  ///< a cluster description, with the quality of the fit in its comments
  Results results;
};

/// `base` has the keys of the cluster that was calibrated, or is null.
CalibrationAnswer answer_of(const Probes& probes, const LiveCalibration& calibration,
                            const yaml::Node* base, const std::string& transport);

CalibrationAnswer answer_of(const FileCalibration& calibration, const yaml::Node& base,
                            std::vector<std::string> notes);

/// `cases`, and the median, mean and worst of these absolute errors if there are any.
Row error_fields(const std::vector<double>& errors);

/// Sets the header of `results` to the fields of the absolute errors before and after a fit, and
/// returns the same figures as a table.
Table compare_errors(const std::vector<double>& before, const std::vector<double>& after,
                     Results& results);

/// Puts the fitted values in `keys`, and adds them to the page's only section and to the results'
/// header.
CalibrationAnswer answer_with_values(yaml::Node keys, const std::vector<FittedValue>& values,
                                     Page page, Results results);

void set_key(yaml::Node& keys, std::string_view key, std::string text);

}  // namespace tutti::scenarios
