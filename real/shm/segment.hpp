// Memory that two processes share. It has no name, so it vanishes with them however they end.
#pragma once

#include <cstddef>
#include <string>

#include "real/net/descriptor.hpp"

namespace tutti::real {

class Segment {
 public:
  explicit Segment(std::size_t size) : size_(size) {}
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment();

  /// Makes zeroed memory. Others can map its file while that is open. These throw
  /// CommunicationError.
  Descriptor create(const std::string& label);
  void map(const Descriptor& file);

  /// Makes zeroed memory and sends it over a local socket.
  void create_and_send(int socket);
  /// Maps what the other process sent, if it has. False once the socket has closed without it.
  bool try_receive(int socket);

  /// Null until it is mapped.
  std::byte* data() const { return data_; }

 private:
  std::size_t size_;
  std::byte* data_ = nullptr;
};

}  // namespace tutti::real
