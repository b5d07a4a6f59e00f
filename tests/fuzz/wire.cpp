// What another process can send to a rank or a rendezvous; anything but a CommunicationError is a
// fault. The first byte says which, and in what pieces the bytes arrive. For a rank, the second
// says how many come before its receives are posted.
#include <tutti/error.hpp>

#include "real/rendezvous/messages.hpp"
#include "tests/real/decoder.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tutti;
  if (size < 2) return -1;
  const std::string_view bytes{reinterpret_cast<const char*>(data), size};
  try {
    if (bytes[0] == 'r') {
      const auto message = real::decode_message(bytes.substr(1));
      if (message && !real::decode_message(real::encode(*message))) std::abort();
    } else {
      const std::string_view early = bytes.substr(2, data[1]);
      test::Decoder{early}.feed(bytes.substr(2 + early.size()), data[0] + 1U);
    }
  } catch (const CommunicationError&) {
    return 0;
  }
  return 0;
}
