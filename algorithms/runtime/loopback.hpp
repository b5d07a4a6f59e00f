// The messages that a rank sends to itself. It is also all that a job of one rank needs.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "algorithms/runtime/endpoint.hpp"

namespace tutti::detail {

class Loopback final : public Endpoint {
 public:
  /// A send is copied, and so is done at once.
  void post(Operation& operation) override;
  void detach(Operation& operation) noexcept override { std::erase(receives_, &operation); }
  void progress(bool /*wait*/) override {}

 private:
  struct Message {
    Tag tag = 0;
    Signature signature;
    std::string bytes;
  };

  void deliver(const Message& message, Operation& receive);

  std::list<Message> unexpected_;
  std::vector<Operation*> receives_;
};

}  // namespace tutti::detail
