#include "scenarios/cache/digest.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <span>
#include <vector>

#include "algorithms/base/files.hpp"
#include "algorithms/base/libraries.hpp"

namespace tutti::scenarios {
namespace {

struct LoadedObject {
  std::string path;
  std::uintptr_t base;
  std::span<const ElfW(Phdr)> segments;

  bool holds(const void* address) const {
    const auto offset = reinterpret_cast<std::uintptr_t>(address) - base;
    return std::ranges::any_of(segments, [&](const auto& segment) {
      return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
    });
  }
};

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* all) {
        static_cast<std::vector<LoadedObject>*>(all)->push_back(
            {info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}});
        return 0;
      },
      &objects);
  return objects;
}

std::string_view build_id_in(std::string_view notes, std::size_t alignment) {
  const auto padded = [&](std::size_t size) {
    return (size + alignment - 1) / alignment * alignment;
  };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = std::min(padded(sizeof note + note.n_namesz), notes.size());
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU"))
      return notes.substr(start, note.n_descsz);
    notes.remove_prefix(std::min(start + padded(note.n_descsz), notes.size()));
  }
  return {};
}

std::string build_of_object(const LoadedObject& object) {
  for (const auto& segment : object.segments) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
    const auto* notes = reinterpret_cast<const char*>(object.base + segment.p_vaddr);
    const std::string_view id = build_id_in({notes, segment.p_memsz}, segment.p_align == 8 ? 8 : 4);
    if (!id.empty()) return strong_digest(id);
  }
  return strong_digest(
      detail::read_bytes(object.path.empty() ? "/proc/self/exe" : object.path, SIZE_MAX));
}

}  // namespace

std::string strong_digest(std::string_view bytes) {
  [[maybe_unused]] static const int chose_instructions = sodium_init();
  std::array<unsigned char, crypto_generichash_BYTES> digest{};
  crypto_generichash(digest.data(), digest.size(),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr,
                     0);
  std::array<char, (2 * crypto_generichash_BYTES) + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), digest.data(), digest.size());
}

std::string build_of(const void* address) {
  for (const LoadedObject& object : loaded_objects()) {
    if (object.holds(address)) return build_of_object(object);
  }
  return "";
}

const std::string& build_of_tutti() {
  static const std::string digest = [] {
    // Libraries that only some commands load are left out, so that the command and Python share
    // their results.
    constexpr std::array names{"libtutti-algorithms", "libtutti-topology", "libtutti-sim",
                               "libtutti-verify",     "libtutti-yaml",     "libtutti-scenarios",
                               "libsimgrid"};
    // Loads SimGrid now, so that its build is covered. This fails harmlessly in a build without it.
    dlopen(detail::own_module("libtutti-simgrid.so").c_str(), RTLD_LAZY);
    std::set<std::string> builds;
    for (const LoadedObject& object : loaded_objects()) {
      const std::string file = std::filesystem::path{object.path}.filename();
      if (std::ranges::any_of(names, [&](const char* name) { return file.starts_with(name); }))
        builds.insert(build_of_object(object));
    }
    std::string all;
    for (const std::string& build : builds) all += build;
    return strong_digest(all);
  }();
  return digest;
}

}  // namespace tutti::scenarios
