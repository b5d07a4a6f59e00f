// The fields that the rows of all kinds of prediction share.
#pragma once

#include <tutti/prediction.hpp>

#include "scenarios/present/format/row.hpp"

namespace tutti::scenarios {

/// `leaf0->spine1`, `memory of host3`, or `none`.
std::string name_of(const Bottleneck& bottleneck);

Row bottleneck_fields(const Bottleneck& bottleneck);
Field level_field(const Prediction& prediction);
Row accuracy_fields(const Accuracy& accuracy);

}  // namespace tutti::scenarios
