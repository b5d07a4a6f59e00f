#pragma once

#include <array>
#include <tutti/units.hpp>

#include "real/net/descriptor.hpp"
#include "real/wire/link.hpp"

namespace tutti::real {

/// A link whose bytes go over a TCP socket as they are.
class TcpLink : public Link {
 public:
  /// A cut link is noticed within about `timeout`.
  TcpLink(Descriptor socket, Seconds timeout);

  std::size_t write(ByteView head, ByteView body) override;
  std::size_t write_parts(std::span<const ByteView> parts) override;
  pollfd prepare_to_sleep(bool writing, std::size_t bytes_due) override;
  void awake(short events) override;
  std::size_t unsent() override;
  bool in_transit() override;

 protected:
  /// Up to here, a copy costs less than another system call or a gathering write.
  static constexpr std::size_t small_frame = 8192 + 64;

  ByteView receive(std::span<std::byte> room) override;
  /// A read of a few bytes would leave the rest of a small frame for another system call.
  std::span<std::byte> at_least_a_frame(std::span<std::byte> room) {
    return room.size() < buffer_.size() ? buffer_ : room;
  }

 private:
  void set_option(int level, int option, int value);
  void set_low_water_mark(std::size_t bytes);
  /// 0 stands for the system's default.
  void set_max_unsent(std::size_t bytes);

  Descriptor socket_;
  std::size_t low_water_mark_ = 1;
  std::size_t max_unsent_ = 0;
  alignas(16) std::array<std::byte, small_frame> buffer_{};
};

}  // namespace tutti::real
