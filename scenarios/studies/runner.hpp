// Spreads simulations over the cores, reports how far they are, and stops them on request.
#pragma once

#include <algorithm>
#include <tutti/study.hpp>
#include <vector>

#include "sim/run/predict.hpp"

namespace tutti::scenarios {

/// As detail::run_in_workers, with a piece of work for each weight: its share of the whole.
void run_simulations(std::string_view task, const std::vector<double>& weights,
                     const StudyOptions& options,
                     const std::function<std::string(std::size_t)>& work,
                     const std::function<void(std::size_t, std::string)>& done);

/// The study's file, or else that of the environment; null without one. Throws InputError.
std::shared_ptr<const selection::Tuning> tuning_of(const StudyOptions& options);

/// How to simulate one case of a study.
sim::PredictOptions predict_options(const StudyOptions& options, Rank ranks, Cost expected);

/// For a case that is past the options' limit, with the messages that it needs if they are known.
Skip too_many_messages(const sim::PredictOptions& options, std::optional<double> needed);

/// A worker's result travels as bytes.
template <class T>
  requires std::is_trivially_copyable_v<T>
std::string pack(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Takes at most `count` values off the front of `bytes`.
template <class T>
  requires std::is_trivially_copyable_v<T>
std::vector<T> unpack(std::string_view& bytes, std::size_t count = SIZE_MAX) {
  std::vector<T> values(std::min(count, bytes.size() / sizeof(T)));
  bytes.remove_prefix(
      bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T)));
  return values;
}

}  // namespace tutti::scenarios
