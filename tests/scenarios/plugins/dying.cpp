// Barriers whose simulation ends as if the kernel had run out of memory, or crashes.
#include <csignal>
#include <tutti/plugin.hpp>

namespace {

using namespace tutti;

template <int Signal>
Task raise_signal(Channel /*channel*/, Arguments /*arguments*/) {
  std::raise(Signal);
  co_return;
}

template <int Signal>
Algorithm dying(const char* name) {
  return {.collective = Collective::barrier, .name = name, .run = raise_signal<Signal>};
}

}  // namespace

TUTTI_PLUGIN(dying<SIGKILL>("killed"), dying<SIGABRT>("crashing"))
