#include "scenarios/spec/plugins.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <filesystem>
#include <map>
#include <set>
#include <tutti/error.hpp>
#include <tutti/plugin.hpp>
#include <tutti/registry.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/cache/digest.hpp"
#include "scenarios/spec/msccl.hpp"
#include "verify/msccl.hpp"

namespace tutti::scenarios {
namespace {

static_assert(std::string_view{TUTTI_PLUGIN_VERSION} == TUTTI_LIBRARY_VERSION,
              "<tutti/plugin.hpp> must give the project's version");

constexpr std::size_t max_plugin_size = std::size_t{1} << 30;

std::vector<LoadedPlugin> plugins;

std::map<std::filesystem::path, std::uint64_t> digests_of_loaded;  // by canonical path

// Neither the registry nor the dynamic loader can unload a file. So a changed file is an error:
// its old algorithm would otherwise run under its name.
bool is_loaded(const std::filesystem::path& file, std::uint64_t digest) {
  const auto known = digests_of_loaded.find(file);
  if (known == digests_of_loaded.end()) return false;
  if (known->second == digest) return true;
  throw InputError(
      "the file has changed since this process loaded it, and an algorithm cannot be "
      "loaded twice; start a new process, or give the algorithm and its file a new name");
}

// The library is never closed: the registry points into it.
void* open_library(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) throw InputError("there is no such file");
  // With no slash in its name, the loader would look everywhere but here.
  const std::filesystem::path file = std::filesystem::canonical(path);
  const std::uint64_t digest = detail::stable_hash(detail::read_bytes(file, max_plugin_size));
  const bool is_new = !is_loaded(file, digest);
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) {
    if (is_new) digests_of_loaded[file] = digest;
    return library;
  }
  const std::string_view reason = dlerror();
  if (reason.starts_with("libtutti-") || reason.find("symbol: _ZN5tutti") != std::string::npos ||
      reason.find("symbol: _ZNK5tutti") != std::string::npos) {
    throw InputError(
        fmt::format("the plug-in was built for another version than tutti {}; rebuild it ({})",
                    TUTTI_PLUGIN_VERSION, reason));
  }
  throw InputError(fmt::format("the file cannot be loaded as a shared library ({})", reason));
}

template <class Function>
Function* find_function(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr)
    throw InputError("not a tutti plug-in: its source lacks TUTTI_PLUGIN(...)");
  return reinterpret_cast<Function*>(address);
}

void register_algorithms(void* library) {
  const std::string_view version = find_function<const char*()>(library, "tutti_plugin_version")();
  if (version != TUTTI_PLUGIN_VERSION) {
    throw InputError(fmt::format("the plug-in was built for tutti {}, but this is {}; rebuild it",
                                 version, TUTTI_PLUGIN_VERSION));
  }
  std::vector<Algorithm> algorithms;
  find_function<void(std::vector<Algorithm>*)>(library, "tutti_plugin_algorithms")(&algorithms);
  for (Algorithm& algorithm : algorithms) {
    const Choice defaults{algorithm};  // throws if one of them cannot be read
    register_algorithm(std::move(algorithm));
  }
}

// The loader lists the libraries that it loaded for this one after it.
std::string digest_of_library(void* library, const std::string& path) {
  std::string digest = std::to_string(digests_of_loaded[std::filesystem::canonical(path)]);
  const link_map* object = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&object));
  for (; object != nullptr; object = object->l_next) digest += build_of(object->l_ld);
  return digest;
}

void load_plugin(const std::string& path) {
  static std::set<void*> libraries;
  detail::at_place(path, [&] {
    void* library = open_library(path);
    if (libraries.contains(library)) return;
    register_algorithms(library);
    libraries.insert(library);
    plugins.push_back({"--plugin", path, digest_of_library(library, path)});
  });
}

// `Ring_8.xml` gives `ring-8`.
std::string schedule_name(const std::filesystem::path& path) {
  std::string name = detail::to_lower(path.stem().string());
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return name;
}

void load_schedule(const std::string& path) {
  const std::string text = detail::read_text_file(path, max_schedule_size);
  const std::filesystem::path file = std::filesystem::weakly_canonical(path);
  const std::uint64_t digest = detail::stable_hash(text);
  if (detail::at_place(path, [&] { return is_loaded(file, digest); })) return;
  Algorithm algorithm = msccl::algorithm_of(schedule_name(path), read_schedule(text, path));
  algorithm.traits.same_bits_on_every_rank = !verify::adds_in_different_orders(algorithm);
  try {
    register_algorithm(std::move(algorithm));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}; rename the file", path, error.what()));
  }
  digests_of_loaded[file] = digest;
  plugins.push_back({"--schedule", path, strong_digest(text)});
}

}  // namespace

const std::vector<LoadedPlugin>& loaded_plugins() { return plugins; }

std::string digest_of_code() {
  std::string all = build_of_tutti();
  for (const LoadedPlugin& plugin : plugins) all += " " + plugin.digest;
  // A program may also register algorithms itself.
  for (const Collective collective : all_collectives) {
    for (const Algorithm* algorithm : algorithms_for(collective)) {
      if (detail::is_built_in(*algorithm)) continue;
      all += fmt::format(" {} {} {}", name_of(collective), algorithm->name,
                         build_of(reinterpret_cast<const void*>(algorithm->run)));
    }
  }
  return strong_digest(all);
}

void load_plugins_of(const yaml::Node& scenario) {
  for (const auto& [key, load] :
       {std::pair{"plugins", &load_plugin}, {"schedules", &load_schedule}}) {
    const yaml::Node* files = scenario.find(key);
    if (files == nullptr) continue;
    for (const yaml::Node& file : files->items()) {
      const std::string path = file.path();
      file.blame([&, function = load] { function(path); });
    }
  }
}

void declare_plugins(Flags& flags) {
  flags
      .single("--plugin", "LIB", "a plug-in library with your own algorithms; repeatable",
              load_plugin)
      .repeatable = true;
  flags
      .single("--schedule", "FILE",
              "an MSCCL schedule, loaded as an algorithm named after the file; repeatable",
              load_schedule)
      .repeatable = true;
}

}  // namespace tutti::scenarios
