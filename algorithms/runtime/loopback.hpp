// The messages that a rank sends to itself. It is also all that a job of one rank needs.
#pragma once

#include <string>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/tag_queues.hpp"

namespace tutti::detail {

class Loopback final : public Endpoint {
 public:
  /// A send is copied, and so is done at once.
  void post(Operation& operation) override;
  void detach(Operation& operation) noexcept override {
    receives_.erase(operation.tag, &operation);
  }
  void progress(bool /*wait*/) override {}
  Survivors shrink() override { return {{0}, std::make_shared<Loopback>()}; }

 private:
  struct Message {
    Signature signature;
    std::string bytes;
  };

  void deliver(const Message& message, Operation& receive);

  TagQueues<std::unique_ptr<Message>> unexpected_;
  TagQueues<Operation*> receives_;
};

}  // namespace tutti::detail
