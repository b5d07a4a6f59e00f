#include "sim/formats/importers/simgrid_file.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <tutti/detail/serialise.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/libraries.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/workers.hpp"
#include "sim/formats/importers/hostlist.hpp"

namespace tutti::topology {

template <class Archive>
void serialize(Archive& archive, PlatformLink& link) {
  archive(link.name, link.bandwidth, link.latency, link.sharing, link.from, link.to);
}

template <class Archive>
void serialize(Archive& archive, Platform& platform) {
  archive(platform.hosts, platform.links, platform.starts, platform.steps, platform.loopbacks);
}

namespace {

// A file with no name, which a forked worker shares.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("tutti", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Error("cannot create a file in memory");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
  void write(std::string_view text) const {
    if (::write(descriptor_, text.data(), text.size()) != std::ssize(text)) {
      throw Error("cannot write a file in memory");
    }
  }

 private:
  int descriptor_;
};

// Returns the size of the text if `what` is not found.
std::size_t find_outside_comments(std::string_view text, std::string_view what,
                                  std::size_t at = 0) {
  for (; at < text.size() && !text.substr(at).starts_with(what); ++at) {
    if (text.substr(at).starts_with("<!--")) at = std::min(text.find("-->", at), text.size() - 1);
  }
  return std::min(at, text.size());
}

// SimGrid 4.0 crashes on a fat tree, torus or dragonfly outside any zone. Line numbers stay the
// same.
std::string with_cluster_in_zone(std::string_view text) {
  const auto find = [&](std::string_view what, std::size_t from = 0) {
    return find_outside_comments(text, what, from);
  };
  const std::size_t begin = find("<cluster");
  const std::size_t end = std::min(find("<actor", begin), find("</platform", begin));
  if (end == text.size() || std::min(find("<zone"), find("<AS")) < end) return std::string{text};
  return fmt::format(R"({}<zone id="tutti/root" routing="Full">{}</zone>{})", text.substr(0, begin),
                     text.substr(begin, end - begin), text.substr(end));
}

// A <config> is for SimGrid's own models, and the settings of another version would be refused.
// Returns whether one was found that the user should be told of.
bool blank_out_config(std::string& text) {
  constexpr std::string_view last_tag = "</config>";
  bool found = false;
  for (std::size_t begin = 0;
       (begin = find_outside_comments(text, "<config", begin)) < text.size();) {
    const std::size_t end = find_outside_comments(text, last_tag, begin);
    if (end == text.size()) break;
    // The <config> that tutti exports only asks for the model that tutti has.
    found = found || !std::string_view{text}.substr(begin).starts_with(R"(<config id="tutti">)");
    for (; begin < end + last_tag.size(); ++begin) text[begin] = text[begin] == '\n' ? '\n' : ' ';
  }
  return found;
}

// SimGrid would create every host of `radical="0-999999999"` before anything could be counted.
std::size_t hosts_in_radicals(std::string_view text) {
  constexpr std::string_view key = "radical=";
  std::size_t hosts = 0;
  for (std::size_t at = 0;
       (at = find_outside_comments(text, key, at) + key.size()) < text.size();) {
    const std::string_view ranges = text.substr(at + 1, text.find(text[at], at + 1) - at - 1);
    hosts += expand_hostlist(fmt::format("[{}]", ranges)).size();
    check_platform_hosts(hosts);
  }
  return hosts;
}

// A few bytes of parameters can ask SimGrid for any number of switches.
void limit_worker() {
  constexpr rlim_t more_memory = rlim_t{2} << 30;
  const std::string usage = detail::read_text_file("/proc/self/statm");
  const rlim_t memory =
      detail::parse_count(first_word(usage)) * static_cast<rlim_t>(getpagesize()) + more_memory;
  for (const auto& [resource, most] :
       {std::pair{RLIMIT_AS, memory}, {RLIMIT_CPU, 300}, {RLIMIT_CORE, 0}}) {
    // The soft limit on time has a signal that names the cause.
    const rlimit limit{most, resource == RLIMIT_CPU ? most + 1 : most};
    setrlimit(resource, &limit);  // fails if the limit is lower already
  }
}

decltype(&tutti_load_platform) find_loader() {
  return reinterpret_cast<decltype(&tutti_load_platform)>(
      detail::symbol_in_own_module("libtutti-simgrid.so", "tutti_load_platform",
                                   "SimGrid XML needs a tutti that was built with SimGrid"));
}

std::string load_in_worker(const Source& source, const MemoryFile& xml, const MemoryFile& log) {
  const auto load_platform = find_loader();
  dup2(log.descriptor(), STDERR_FILENO);
  limit_worker();
  std::error_code ignored;
  std::filesystem::current_path(source.path.parent_path(), ignored);  // for the files that it names
  try {
    Platform platform;
    load_platform(xml.path().c_str(), &platform);
    return detail::serialise(platform);  // here, because it too can run out of memory
  } catch (const InputError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw InputError("loading the platform takes more memory than the limit of 2 GiB");
  } catch (const std::exception& error) {
    throw InputError(fmt::format("SimGrid cannot load the platform: {}", error.what()));
  }
}

// SimGrid's fatal message, without `[0.000000] file.cpp:12: [root/CRITICAL] `.
std::string cause_in(const std::string& log) {
  for (const std::string_view line : detail::split(log, '\n')) {
    for (const std::string_view mark : {"CRITICAL] ", "ERROR] "}) {
      const std::size_t at = line.find(mark);
      if (at != std::string_view::npos) return std::string{line.substr(at + mark.size(), 300)};
    }
  }
  return std::string{detail::split(log, '\n')[0].substr(0, 300)};
}

std::string_view without_prompts(std::string_view text) {
  constexpr std::string_view last_tag = "</platform>";
  text.remove_prefix(text.find('<'));
  const std::size_t end = text.rfind(last_tag);
  return end == std::string_view::npos ? text : text.substr(0, end + last_tag.size());
}

// SimGrid crashed, instead of throwing an exception.
class PlatformCrash : public InputError {
 public:
  using InputError::InputError;
};

Platform load_platform_text(const Source& source, const std::string& text) {
  const MemoryFile xml;
  const MemoryFile log;
  xml.write(text);
  std::string problem;
  bool crashed = false;
  try {
    const std::size_t declared = hosts_in_radicals(source.text);
    auto platform = detail::deserialise<Platform>(
        detail::run_in_worker([&] { return load_in_worker(source, xml, log); }));
    if (platform.hosts.size() >= declared) return platform;
    problem = fmt::format("the cluster's radicals name {} hosts, but its topo_parameters make {}",
                          declared, platform.hosts.size());
  } catch (const InputError& error) {
    problem = error.what();
  } catch (const Error& death) {
    crashed = true;
    const std::string cause = cause_in(detail::read_text_file(log.path()));
    problem = "SimGrid cannot load the platform: " + (cause.empty() ? death.what() : cause);
  }
  if (const std::size_t at = problem.find(xml.path()); at != std::string::npos) {
    problem.replace(at, xml.path().size(), source.path.filename().string());
  }
  if (crashed)
    throw PlatformCrash(fmt::format("{}: {}", source.path.string(), detail::trim(problem)));
  source.fail(0, detail::trim(problem));
}

}  // namespace

Platform read_platform(const Source& source) {
  std::string text = with_cluster_in_zone(without_prompts(source.text));
  std::vector<std::string> notes;
  if (blank_out_config(text)) notes.emplace_back("The platform's <config> is not used.");
  Platform platform;
  try {
    platform = load_platform_text(source, text);
  } catch (const PlatformCrash&) {
    // SimGrid's Dijkstra zones crash on a host that has no route. Floyd's paths are as short.
    std::string with_floyd = text;
    for (const char* routing :
         {"\"DijkstraCache\"", "\"Dijkstra\"", "'DijkstraCache'", "'Dijkstra'"})
      boost::replace_all(with_floyd, routing, "\"Floyd\"");
    if (with_floyd == text) throw;
    platform = load_platform_text(source, with_floyd);
    notes.emplace_back(
        "Dijkstra routing fails on hosts with no route, so Floyd routing is used instead.");
  }
  platform.notes = std::move(notes);
  return platform;
}

}  // namespace tutti::topology
