#pragma once

#include <stdexcept>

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

/// A job cannot go on: a rank or link was lost, ranks disagree, or they wait for each other.
class CommunicationError : public Error {
 public:
  using Error::Error;
};

}  // namespace tutti
