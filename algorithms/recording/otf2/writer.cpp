#include <fmt/core.h>

#include <cstdlib>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/recording/otf2/library.hpp"

namespace tutti::recording {
namespace {

void check_written(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS)
    throw Error(fmt::format("cannot write the OTF2 archive: {}", OTF2_Error_GetDescription(code)));
}

template <class Handle>
Handle* opened(Handle* handle) {
  if (handle == nullptr) check_written(OTF2_ERROR_FILE_CAN_NOT_OPEN);
  return handle;
}

constexpr OTF2_FlushCallbacks always_flush{[](void*, OTF2_FileType, OTF2_LocationRef, void*,
                                              bool) -> OTF2_FlushType { return OTF2_FLUSH; },
                                           nullptr};

// A writer gets one chunk, and flushes when it is refused a second. By default it takes 128 MiB.
constexpr OTF2_MemoryCallbacks one_chunk{
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t size) -> void* {
      return *chunk != nullptr ? nullptr : *chunk = std::malloc(size);
    },
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) {
      std::free(std::exchange(*chunk, nullptr));
    }};

OTF2_ErrorCode write_at_start(OTF2_EvtWriter* writer, const Record& record) {
  using enum Record::Kind;
  const Time time = record.start;
  const auto parameter = [&](Parameter which, std::uint64_t value) {
    return OTF2_EvtWriter_ParameterUnsignedInt(writer, nullptr, time, which, value);
  };
  switch (record.kind) {
    case send:
      if (record.request == 0) {
        return OTF2_EvtWriter_MpiSend(writer, nullptr, time, record.peer, record.communicator,
                                      record.tag, record.sent);
      }
      return OTF2_EvtWriter_MpiIsend(writer, nullptr, time, record.peer, record.communicator,
                                     record.tag, record.sent, record.request);
    case recv_started: return OTF2_EvtWriter_MpiIrecvRequest(writer, nullptr, time, record.request);
    case collective_started:
      return OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, nullptr, time, record.request);
    case collective:
      if (record.has_objects) check_written(parameter(has_objects, 1));
      if (record.request != 0) return OTF2_SUCCESS;
      return OTF2_EvtWriter_MpiCollectiveBegin(writer, nullptr, time);
    case block:
      check_written(parameter(peer_parameter, record.peer));
      check_written(parameter(sent_parameter, record.sent));
      return parameter(received_parameter, record.received);
    default: return OTF2_SUCCESS;
  }
}

OTF2_ErrorCode write_collective_end(OTF2_EvtWriter* writer, const Record& record) {
  const OTF2_CollectiveOp operation =
      operations[static_cast<std::size_t>(record.collective)][record.is_uneven ? 1 : 0];
  const std::uint32_t root =
      has_root(record.collective) ? static_cast<std::uint32_t>(record.peer) : OTF2_UNDEFINED_UINT32;
  if (record.request == 0) {
    return OTF2_EvtWriter_MpiCollectiveEnd(writer, nullptr, record.end, operation,
                                           record.communicator, root, record.sent, record.received);
  }
  return OTF2_EvtWriter_NonBlockingCollectiveComplete(writer, nullptr, record.end, operation,
                                                      record.communicator, root, record.sent,
                                                      record.received, record.request);
}

OTF2_ErrorCode write_at_end(OTF2_EvtWriter* writer, const Record& record) {
  using enum Record::Kind;
  const Time time = record.end;
  switch (record.kind) {
    case send_completed:
      return OTF2_EvtWriter_MpiIsendComplete(writer, nullptr, time, record.request);
    case recv:
      if (record.request == 0) {
        return OTF2_EvtWriter_MpiRecv(writer, nullptr, time, record.peer, record.communicator,
                                      record.tag, record.received);
      }
      return OTF2_EvtWriter_MpiIrecv(writer, nullptr, time, record.peer, record.communicator,
                                     record.tag, record.received, record.request);
    case collective: return write_collective_end(writer, record);
    case cancelled:
      return OTF2_EvtWriter_MpiRequestCancelled(writer, nullptr, time, record.request);
    default: return OTF2_SUCCESS;
  }
}

class ArchiveWriter {
 public:
  ArchiveWriter(const std::filesystem::path& folder, const Definitions& definitions)
      : anchor_(folder / anchor_name),
        definitions_(definitions),
        // The largest definition is the list of all ranks.
        archive_(opened(OTF2_Archive_Open(
            folder.c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
            std::max<std::uint64_t>(OTF2_CHUNK_SIZE_MIN, 10 * definitions.hosts.size()),
            OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE))) {
    check_written(OTF2_Archive_SetFlushCallbacks(archive(), &always_flush, nullptr));
    check_written(OTF2_Archive_SetMemoryCallbacks(archive(), &one_chunk, nullptr));
    check_written(OTF2_Archive_SetSerialCollectiveCallbacks(archive()));
    check_written(OTF2_Archive_SetCreator(archive(), "tutti"));
    check_written(OTF2_Archive_OpenEvtFiles(archive()));
    check_written(OTF2_Archive_OpenDefFiles(archive()));
  }

  void write_rank(Rank rank, const std::function<void(Rank, const CallSink&)>& calls_of) {
    OTF2_EvtWriter* writer = opened(OTF2_Archive_GetEvtWriter(archive(), rank));
    // A process that connects again records calls after an end mark, so only a final mark counts.
    std::optional<Time> end;
    calls_of(rank, [&](std::span<const Record> call) {
      const Record& first = call.front();
      first_time_ = std::min(first_time_, first.start);
      last_time_ = std::max(last_time_, first.end);
      end = first.kind == Record::Kind::end ? std::optional{first.start} : std::nullopt;
      if (first.kind == Record::Kind::begin) {
        check_written(
            OTF2_EvtWriter_ProgramBegin(writer, nullptr, first.end, empty_string, 0, nullptr));
      } else if (!end) {
        write_call(writer, call);
      }
    });
    if (end) check_written(OTF2_EvtWriter_ProgramEnd(writer, nullptr, *end, OTF2_UNDEFINED_INT64));
    check_written(OTF2_EvtWriter_GetNumberOfEvents(writer, &events_.emplace_back()));
    check_written(OTF2_Archive_CloseEvtWriter(archive(), writer));
    // Readers expect a file of local definitions, even if it has none.
    check_written(
        OTF2_Archive_CloseDefWriter(archive(), opened(OTF2_Archive_GetDefWriter(archive(), rank))));
  }

  void finish() {
    check_written(OTF2_Archive_CloseEvtFiles(archive()));
    check_written(OTF2_Archive_CloseDefFiles(archive()));
    global_ = opened(OTF2_Archive_GetGlobalDefWriter(archive()));
    first_time_ = std::min(first_time_, last_time_);
    check_written(OTF2_GlobalDefWriter_WriteClockProperties(
        global_, 1'000'000'000, first_time_, last_time_ - first_time_, OTF2_UNDEFINED_TIMESTAMP));
    string("");
    define_locations();
    define_functions();
    define_communicators();
    check_written(OTF2_Archive_CloseGlobalDefWriter(archive(), global_));
    set_property(version_property, archive_version);
    set_property(size_property, file_size(definitions_file(anchor_)));
    check_written(OTF2_Archive_Close(archive_.release()));
  }

 private:
  static constexpr OTF2_StringRef empty_string = 0;

  struct Close {
    void operator()(OTF2_Archive* archive) const { OTF2_Archive_Close(archive); }
  };

  OTF2_Archive* archive() const { return archive_.get(); }

  static void write_call(OTF2_EvtWriter* writer, std::span<const Record> call) {
    const auto region = static_cast<OTF2_RegionRef>(call.front().function);
    check_written(OTF2_EvtWriter_Enter(writer, nullptr, call.front().start, region));
    for (const Record& record : call) check_written(write_at_start(writer, record));
    for (const Record& record : call) check_written(write_at_end(writer, record));
    check_written(OTF2_EvtWriter_Leave(writer, nullptr, call.front().end, region));
  }

  void set_property(const char* name, std::uint64_t value) {
    check_written(OTF2_Archive_SetProperty(archive(), name, std::to_string(value).c_str(), true));
  }

  OTF2_StringRef string(std::string_view text) {
    const auto [known, is_new] = strings_.try_emplace(std::string{text}, strings_.size());
    if (is_new)
      check_written(OTF2_GlobalDefWriter_WriteString(global_, known->second, known->first.c_str()));
    return known->second;
  }

  void define_locations() {
    check_written(OTF2_GlobalDefWriter_WriteSystemTreeNode(
        global_, 0, string("job"), string("machine"), OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    std::map<std::string, OTF2_SystemTreeNodeRef> nodes;
    for (Rank rank = 0; rank < std::ssize(events_); ++rank) {
      const auto [node, is_new] = nodes.try_emplace(definitions_.hosts[rank], nodes.size() + 1);
      if (is_new) {
        check_written(OTF2_GlobalDefWriter_WriteSystemTreeNode(
            global_, node->second, string(node->first), string("node"), 0));
      }
      const OTF2_StringRef name = string(fmt::format("rank {}", rank));
      check_written(OTF2_GlobalDefWriter_WriteLocationGroup(
          global_, rank, name, OTF2_LOCATION_GROUP_TYPE_PROCESS, node->second,
          OTF2_UNDEFINED_LOCATION_GROUP));
      check_written(OTF2_GlobalDefWriter_WriteLocation(
          global_, rank, name, OTF2_LOCATION_TYPE_CPU_THREAD, events_[rank], rank));
      check_written(OTF2_GlobalDefWriter_WriteLocationProperty(
          global_, rank, string("bytes of events"), OTF2_TYPE_UINT64,
          {.uint64 = file_size(events_file(anchor_, rank))}));
    }
  }

  void define_functions() {
    for (OTF2_RegionRef region = 0; const std::string_view name : function_names) {
      const OTF2_Paradigm paradigm =
          name.starts_with("MPI_") ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER;
      check_written(OTF2_GlobalDefWriter_WriteRegion(
          global_, region++, string(name), string(name), empty_string, OTF2_REGION_ROLE_FUNCTION,
          paradigm, OTF2_REGION_FLAG_NONE, empty_string, 0, 0));
    }
    for (OTF2_ParameterRef parameter = 0;
         const char* name : {"peer", "bytes sent", "bytes received", "has objects"}) {
      check_written(OTF2_GlobalDefWriter_WriteParameter(global_, parameter++, string(name),
                                                        OTF2_PARAMETER_TYPE_UINT64));
    }
  }

  // Group 0 is the list of locations, which the others refer to.
  void define_communicators() {
    OTF2_GroupRef groups = 0;
    const auto define_group = [&](OTF2_GroupType type, const std::vector<std::uint64_t>& members) {
      check_written(OTF2_GlobalDefWriter_WriteGroup(
          global_, groups++, empty_string, type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
          static_cast<std::uint32_t>(members.size()), members.data()));
    };
    std::vector<std::uint64_t> locations(events_.size());
    std::iota(locations.begin(), locations.end(), 0);
    define_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, locations);
    for (const std::vector<Rank>& members : definitions_.groups)
      define_group(OTF2_GROUP_TYPE_COMM_GROUP, {members.begin(), members.end()});
    for (OTF2_CommRef comm = 0; const std::uint32_t group : definitions_.communicators) {
      check_written(OTF2_GlobalDefWriter_WriteComm(global_, comm++, empty_string, group + 1,
                                                   OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
    }
  }

  QuietLibrary quiet_;
  std::filesystem::path anchor_;
  const Definitions& definitions_;
  std::unique_ptr<OTF2_Archive, Close> archive_;
  OTF2_GlobalDefWriter* global_ = nullptr;
  std::map<std::string, OTF2_StringRef> strings_;
  std::vector<std::uint64_t> events_;  // by rank
  Time first_time_ = std::numeric_limits<Time>::max();
  Time last_time_ = 0;
};

}  // namespace

void write_otf2(const std::filesystem::path& folder, const Definitions& definitions,
                const std::function<void(Rank, const CallSink&)>& calls_of) {
  ArchiveWriter writer{folder, definitions};
  for (Rank rank = 0; rank < std::ssize(definitions.hosts); ++rank)
    writer.write_rank(rank, calls_of);
  writer.finish();
}

}  // namespace tutti::recording
