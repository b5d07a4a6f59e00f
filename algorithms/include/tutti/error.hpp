#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tutti {

/// Base of every error that tutti throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bad argument, flag or file. Nothing was sent or written.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The job has failed: a rank or link was lost, ranks disagree, or they wait for each other.
class CommunicationError : public Error {
 public:
  explicit CommunicationError(const std::string& message, std::vector<int> lost_ranks = {})
      : Error(message), lost_ranks_(std::move(lost_ranks)) {}

  /// The ranks that were known to be gone when the job failed, in ascending order. They are
  /// numbered as in the communicator that connect() or the last shrink() returned. The list is
  /// empty if the failure has another cause, which shrink() will not cure.
  const std::vector<int>& lost_ranks() const { return lost_ranks_; }

 private:
  std::vector<int> lost_ranks_;
};

}  // namespace tutti
