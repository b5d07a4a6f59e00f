#include "scenarios/spec/recordings/torch_trace.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <tutti/error.hpp>
#include <unordered_map>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "real/net/descriptor.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t max_torch_trace_size = std::uint64_t{4} << 30U;

// zlib reads an uncompressed file as it is.
class GzipBuffer : public std::streambuf {
 public:
  explicit GzipBuffer(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rbe")) {
    if (file_ == nullptr) throw InputError("cannot be read: " + real::last_system_error());
  }
  GzipBuffer(const GzipBuffer&) = delete;
  GzipBuffer& operator=(const GzipBuffer&) = delete;
  ~GzipBuffer() override { gzclose(file_); }

  bool has_ended = false;

 private:
  int_type underflow() override {
    const int count = gzread(file_, bytes_.data(), static_cast<unsigned>(bytes_.size()));
    if (count < 0) throw InputError("the file is damaged, or cannot be read");
    has_ended = count == 0;
    if (has_ended) return traits_type::eof();
    total_ += count;
    if (total_ > max_torch_trace_size) {
      throw InputError(fmt::format("the trace is above the limit of {}",
                                   to_string(Bytes{max_torch_trace_size})));
    }
    setg(bytes_.data(), bytes_.data(), bytes_.data() + count);
    return traits_type::to_int_type(bytes_[0]);
  }

  gzFile file_;
  std::array<char, 65536> bytes_{};
  std::uint64_t total_ = 0;
};

const Json& field_of(const Json& object, const char* key) {
  static const Json nothing;
  const auto found = object.find(key);
  return found != object.end() ? *found : nothing;
}

std::string text_in(const Json& object, const char* key) {
  const Json& value = field_of(object, key);
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
}

std::optional<std::uint64_t> count_in(const Json& object, const char* key) {
  const Json& value = field_of(object, key);
  return value.is_number_unsigned() ? std::optional{value.get<std::uint64_t>()} : std::nullopt;
}

Rank rank_in(const Json& object, const char* key) {
  const std::uint64_t value = count_in(object, key).value_or(0);
  if (value > topology::max_ranks)
    throw InputError(fmt::format("'{}' is above the limit of {}", key, topology::max_ranks));
  return static_cast<Rank>(value);
}

// From text such as `[0, 8, 16, ..., 504]`, up to where it is cut.
std::vector<Rank> ranks_in(const std::string& text) {
  std::vector<Rank> ranks;
  std::istringstream list{text};
  char separator = 0;
  for (Rank rank = 0; list >> separator >> rank && rank >= 0;) ranks.push_back(rank);
  return ranks;
}

std::optional<TorchTrace::Call> call_in(const Json& arguments) {
  if (!arguments.contains("Collective name")) return std::nullopt;
  TorchTrace::Call call{text_in(arguments, "Collective name"),
                        text_in(arguments, "dtype"),
                        count_in(arguments, "In msg nelems"),
                        count_in(arguments, "Out msg nelems"),
                        text_in(arguments, "Process Group Name"),
                        rank_in(arguments, "Group size"),
                        ranks_in(text_in(arguments, "Process Group Ranks"))};
  if (const Rank stride = rank_in(arguments, "Global rank stride");
      call.members.empty() && stride > 0) {
    const Rank first = rank_in(arguments, "Global rank start");
    call.members = {first, first + stride};
  }
  return call;
}

class TorchReader {
 public:
  void add(const Json& event) {
    if (!field_of(event, "ts").is_number() || !field_of(event, "dur").is_number()) return;
    const double start = event["ts"];
    const double length = event["dur"];
    if (!(length >= 0 && std::abs(start) + length < 1e18))
      throw InputError("an event has an impossible start time or duration");
    const TorchTrace::Span span{start, start + length, text_in(event, "name")};
    const std::string category = detail::to_lower(text_in(event, "cat"));
    const Json& arguments = field_of(event, "args");
    if (category == "kernel" || category == "gpu_memcpy" || category == "gpu_memset") {
      add_activity(span, arguments);
    } else if (category == "cuda_runtime" || category == "cuda_driver" || category == "runtime") {
      if (const auto id = count_in(arguments, "correlation")) launches_[*id] = start;
      if (span.name.ends_with("Synchronize"))
        trace_.compute.push_back({{span.end, span.end}, -1, start});
    } else if (category != "gpu_user_annotation") {
      add_host_event(span, arguments);
    }
  }

  TorchTrace finish(const Json& information) {
    trace_.rank = rank_in(information, "rank");
    trace_.ranks = rank_in(information, "world_size");
    std::map<std::string, std::vector<Rank>> groups;
    for (const Json& group : field_of(information, "pg_config"))
      groups[text_in(group, "pg_name")] = ranks_in(text_in(group, "ranks"));
    for (auto& [activity, correlation] : compute_) {
      activity.launch = launch_of(correlation);
      trace_.compute.push_back(activity);
    }
    for (Kernel& each : kernels_) {
      TorchTrace::NcclKernel& kernel = trace_.kernels.emplace_back(std::move(each.kernel));
      kernel.launch = launch_of(each.correlation);
      if (!kernel.call) kernel.call = call_of(each.external_id, kernel.launch);
      if (!kernel.call) continue;
      const auto known = groups.find(kernel.call->group);
      if (known == groups.end() || known->second.empty()) continue;
      kernel.call->members = known->second;
      if (kernel.call->group_size == 0)
        kernel.call->group_size = static_cast<Rank>(known->second.size());
    }
    const auto sort = [](auto& list) {
      std::ranges::stable_sort(list, {}, &TorchTrace::Span::start);
    };
    sort(trace_.steps);
    sort(trace_.optimiser_steps);
    sort(trace_.waits);
    sort(trace_.compute);
    sort(trace_.kernels);
    return std::move(trace_);
  }

 private:
  using Id = std::optional<std::uint64_t>;

  struct Kernel {
    TorchTrace::NcclKernel kernel;
    Id correlation;
    Id external_id;
  };

  struct HostCall {
    double end = 0;
    TorchTrace::Call call;
  };

  void add_activity(const TorchTrace::Span& span, const Json& arguments) {
    const auto stream = static_cast<std::int64_t>(count_in(arguments, "stream").value_or(0));
    const Id correlation = count_in(arguments, "correlation");
    if (span.name.starts_with("nccl") || span.name.starts_with("void nccl") ||
        arguments.contains("Collective name")) {
      kernels_.push_back(
          {{{span, stream}, call_in(arguments)}, correlation, count_in(arguments, "External id")});
    } else {
      compute_.push_back({{{span.start, span.end}, stream}, correlation});
    }
  }

  void add_host_event(const TorchTrace::Span& span, const Json& arguments) {
    if (span.name.starts_with("ProfilerStep#")) trace_.steps.push_back(span);
    if (span.name.starts_with("Optimizer.step")) trace_.optimiser_steps.push_back(span);
    const std::optional<TorchTrace::Call> call =
        span.name == "record_param_comms" ? call_in(arguments) : std::nullopt;
    if (!call) return;
    if (call->collective == "wait")
      return trace_.waits.push_back({span.start, span.end, call->group});
    host_calls_[span.start] = {span.end, *call};
    if (const Id id = count_in(arguments, "External id")) starts_by_id_[*id] = span.start;
  }

  std::optional<double> launch_of(Id correlation) const {
    const auto known = correlation ? launches_.find(*correlation) : launches_.end();
    return known != launches_.end() ? std::optional{known->second} : std::nullopt;
  }

  // Older versions have the metadata only on the host's operator that launched the kernel.
  std::optional<TorchTrace::Call> call_of(Id external_id, std::optional<double> launch) const {
    if (const auto known = external_id ? starts_by_id_.find(*external_id) : starts_by_id_.end();
        known != starts_by_id_.end())
      return host_calls_.at(known->second).call;
    if (!launch) return std::nullopt;
    const auto after = host_calls_.upper_bound(*launch);
    if (after == host_calls_.begin() || std::prev(after)->second.end < *launch) return std::nullopt;
    return std::prev(after)->second.call;
  }

  TorchTrace trace_;
  std::vector<std::pair<TorchTrace::Activity, Id>> compute_;
  std::vector<Kernel> kernels_;
  std::unordered_map<std::uint64_t, double> launches_;
  std::map<double, HostCall> host_calls_;  // by their starts
  std::unordered_map<std::uint64_t, double> starts_by_id_;
};

}  // namespace

TorchTrace read_torch_trace(const std::filesystem::path& path) {
  constexpr int max_depth = 32;
  detail::guard_input(path);
  GzipBuffer buffer{path};
  std::istream file{&buffer};
  TorchReader reader;
  std::string section;
  bool has_events = false;
  // Each event is dropped once it is read, since a trace may have millions.
  const auto keeps = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > max_depth) throw InputError("the JSON is nested too deeply for a trace");
    if (depth == 1 && event == Json::parse_event_t::key) section = value;
    if (section != "traceEvents") return depth == 0 || section == "distributedInfo";
    has_events = true;
    if (depth != 2 || event == Json::parse_event_t::object_start) return true;
    if (event == Json::parse_event_t::object_end) reader.add(value);
    return false;
  };
  Json document;
  try {
    document = Json::parse(file, keeps);
  } catch (const Json::exception& error) {
    if (has_events && buffer.has_ended)
      throw InputError("the trace is cut short: it lacks the end of its JSON");
    if (has_events) throw InputError(fmt::format("the trace is damaged: {}", error.what()));
  }
  if (!has_events) {
    throw InputError(
        "the file is neither a recording's traces.otf2 nor a PyTorch profiler trace, which is JSON "
        "with 'traceEvents'");
  }
  return reader.finish(field_of(document, "distributedInfo"));
}

}  // namespace tutti::scenarios
