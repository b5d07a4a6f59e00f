#pragma once

#include <tutti/basic_communicator.hpp>

namespace tutti {

class Communicator : public BasicCommunicator {
 public:
  using BasicCommunicator::BasicCommunicator;
};

}  // namespace tutti
