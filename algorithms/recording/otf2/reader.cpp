#include <fmt/core.h>

#include <cstdlib>
#include <exception>
#include <fstream>
#include <map>
#include <memory>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/recording/otf2/library.hpp"

namespace tutti::recording {
namespace {

namespace fs = std::filesystem;

template <auto release>
struct Release {
  void operator()(auto* handle) const { release(handle); }
};

template <class Handle, auto release>
using Owned = std::unique_ptr<Handle, Release<release>>;

void check_read(OTF2_ErrorCode code) {
  if (code != OTF2_SUCCESS)
    throw InputError(fmt::format("the archive is damaged: {}", OTF2_Error_GetDescription(code)));
}

void require_intact(bool condition) {
  if (!condition) check_read(OTF2_ERROR_INVALID_DATA);
}

void require_size(const fs::path& file, std::uint64_t expected, std::string_view content) {
  std::error_code missing;
  const std::uint64_t size = file_size(file, missing);
  if (missing)
    throw InputError(fmt::format("the archive lacks {}, with {}", file.string(), content));
  if (size == expected) return;
  throw InputError(fmt::format("{}, with {}, is {}: it has {} bytes, and not {}", file.string(),
                               content, size < expected ? "cut short" : "damaged", size, expected));
}

std::string text_and_free(char* text) {
  std::string copy = text != nullptr ? text : "";
  std::free(text);
  return copy;
}

// The library leaks memory if it cannot open the file, so the magic bytes are checked first.
OTF2_Reader* open_anchor(const fs::path& anchor) {
  std::array<char, 6> head{};
  std::ifstream{anchor, std::ios::binary}.read(head.data(), head.size());
  const bool has_mark = std::string_view{head.data(), head.size()}.ends_with("OTF2");
  return has_mark ? OTF2_Reader_Open(anchor.c_str()) : nullptr;
}

class ArchiveReader {
 public:
  ArchiveReader(fs::path anchor, Definitions& definitions)
      : anchor_(std::move(anchor)), reader_(open_anchor(anchor_)), definitions_(definitions) {
    if (!reader_) throw InputError(fmt::format("{} is not an OTF2 archive", anchor_.string()));
    check_read(OTF2_Reader_SetSerialCollectiveCallbacks(reader()));
    check_version();
    require_size(definitions_file(anchor_), detail::parse_count(property(size_property)),
                 "the definitions");
    read_definitions();
    for (Rank rank = 0; rank < std::ssize(locations_); ++rank) {
      require_size(events_file(anchor_, rank), locations_[rank].bytes,
                   fmt::format("the events of rank {}", rank));
      check_read(OTF2_Reader_SelectLocation(reader(), rank));
    }
    check_read(OTF2_Reader_OpenEvtFiles(reader()));
  }

  void read_rank(Rank rank, const CallSink& take) {
    take_ = &take;
    OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader(), rank);
    require_intact(events != nullptr);
    check_read(OTF2_Reader_RegisterEvtCallbacks(reader(), events, event_callbacks().get(), this));
    std::uint64_t count = 0;
    check(OTF2_Reader_ReadLocalEvents(reader(), events, locations_[rank].events, &count));
    require_intact(count == locations_[rank].events && !is_inside_call_);
    check_read(OTF2_Reader_CloseEvtReader(reader(), events));
  }

 private:
  using Kind = Record::Kind;

  struct Location {
    std::uint64_t events = 0;
    std::uint64_t bytes = 0;
  };

  OTF2_Reader* reader() const { return reader_.get(); }

  std::string property(const char* name) const {
    char* value = nullptr;
    OTF2_Reader_GetProperty(reader(), name, &value);
    return text_and_free(value);
  }

  void check_version() const {
    const std::string version = property(version_property);
    if (version == std::to_string(archive_version)) return;
    if (!version.empty()) {
      throw InputError(fmt::format("the recording has version {}, and this tutti reads version {}",
                                   version, archive_version));
    }
    char* creator = nullptr;
    OTF2_Reader_GetCreator(reader(), &creator);
    const std::string name = text_and_free(creator);
    throw InputError(fmt::format(
        "{} wrote this archive, and it lacks the sizes and the ends of requests that tutti relies "
        "on. EZTrace, for one, leaves out the ends of MPI_Irecv and all of MPI_Sendrecv. Record "
        "the job with TUTTI_RECORD",
        name.empty() ? "another tool" : name));
  }

  // An exception must not pass through the library, so it is stored, and check() rethrows it.
  template <auto method, class... Arguments>
  static OTF2_CallbackCode on_definition(void* self, Arguments... arguments) {
    auto& own = *static_cast<ArchiveReader*>(self);
    try {
      (own.*method)(arguments...);
      return OTF2_CALLBACK_SUCCESS;
    } catch (const std::exception&) {
      own.failure_ = std::current_exception();
      return OTF2_CALLBACK_INTERRUPT;
    }
  }

  template <auto method, class... Arguments>
  static OTF2_CallbackCode on_event(OTF2_LocationRef, OTF2_TimeStamp time, std::uint64_t,
                                    void* self, OTF2_AttributeList*, Arguments... arguments) {
    static_cast<ArchiveReader*>(self)->time_ = static_cast<Time>(time & (UINT64_MAX >> 2U));
    return on_definition<method>(self, arguments...);
  }

  void check(OTF2_ErrorCode code) const {
    if (failure_) std::rethrow_exception(failure_);
    check_read(code);
  }

  void read_definitions() {
    using Self = ArchiveReader;
    const Owned<OTF2_GlobalDefReaderCallbacks, OTF2_GlobalDefReaderCallbacks_Delete> owner{
        OTF2_GlobalDefReaderCallbacks_New()};
    auto* all = owner.get();
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(all, on_definition<&Self::string>);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(all, on_definition<&Self::node>);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(all, on_definition<&Self::process>);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(all, on_definition<&Self::location>);
    OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(all, on_definition<&Self::size>);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(all, on_definition<&Self::region>);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(all, on_definition<&Self::group>);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(all, on_definition<&Self::communicator>);
    OTF2_GlobalDefReader* global = OTF2_Reader_GetGlobalDefReader(reader());
    require_intact(global != nullptr);
    check_read(OTF2_Reader_RegisterGlobalDefCallbacks(reader(), global, all, this));
    std::uint64_t count = 0;
    check_read(OTF2_Reader_GetNumberOfGlobalDefinitions(reader(), &count));
    check(OTF2_Reader_ReadGlobalDefinitions(reader(), global, count, &count));
    require_intact(!locations_.empty() && locations_.size() == definitions_.hosts.size());
  }

  void string(OTF2_StringRef self, const char* text) { strings_[self] = text; }

  void node(OTF2_SystemTreeNodeRef self, OTF2_StringRef name, OTF2_StringRef,
            OTF2_SystemTreeNodeRef) {
    nodes_[self] = strings_[name];
  }

  void process(OTF2_LocationGroupRef, OTF2_StringRef, OTF2_LocationGroupType,
               OTF2_SystemTreeNodeRef host, OTF2_LocationGroupRef) {
    definitions_.hosts.push_back(nodes_[host]);
  }

  void location(OTF2_LocationRef self, OTF2_StringRef, OTF2_LocationType, std::uint64_t events,
                OTF2_LocationGroupRef) {
    require_intact(self == locations_.size() && self < max_recorded_ranks);
    locations_.push_back({events});
  }

  void size(OTF2_LocationRef self, OTF2_StringRef, OTF2_Type, OTF2_AttributeValue value) {
    require_intact(self < locations_.size());
    locations_[self].bytes = value.uint64;
  }

  void region(OTF2_RegionRef self, OTF2_StringRef name, OTF2_StringRef, OTF2_StringRef,
              OTF2_RegionRole, OTF2_Paradigm, OTF2_RegionFlag, OTF2_StringRef, std::uint32_t,
              std::uint32_t) {
    const std::optional<Function> function = find_function(strings_[name]);
    require_intact(function && self == functions_.size());
    functions_.push_back(*function);
  }

  void group(OTF2_GroupRef, OTF2_StringRef, OTF2_GroupType type, OTF2_Paradigm, OTF2_GroupFlag,
             std::uint32_t count, const std::uint64_t* members) {
    if (type != OTF2_GROUP_TYPE_COMM_GROUP) return;
    std::vector<Rank>& ranks = definitions_.groups.emplace_back();
    std::vector<bool> is_member(locations_.size());
    for (const std::uint64_t member : std::span{members, count}) {
      require_intact(member < locations_.size() && !is_member[member]);
      is_member[member] = true;
      ranks.push_back(static_cast<Rank>(member));
    }
  }

  void communicator(OTF2_CommRef self, OTF2_StringRef, OTF2_GroupRef members, OTF2_CommRef,
                    OTF2_CommFlag) {
    require_intact(self == definitions_.communicators.size() &&
                   members - 1 < definitions_.groups.size());
    definitions_.communicators.push_back(members - 1);
  }

  static Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> event_callbacks() {
    using Self = ArchiveReader;
    Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> owner{
        OTF2_EvtReaderCallbacks_New()};
    auto* all = owner.get();
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(all, on_event<&Self::begin>);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(all, on_event<&Self::end>);
    OTF2_EvtReaderCallbacks_SetEnterCallback(all, on_event<&Self::enter>);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(all, on_event<&Self::leave>);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(all, on_event<&Self::parameter>);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(all, on_event<&Self::blocking<Kind::send>>);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(all, on_event<&Self::blocking<Kind::recv>>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(all, on_event<&Self::message<Kind::send>>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(all, on_event<&Self::message<Kind::recv>>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(
        all, on_event<&Self::of_request<Kind::send_completed>>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(
        all, on_event<&Self::of_request<Kind::recv_started>>);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(
        all, on_event<&Self::of_request<Kind::cancelled>>);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(
        all, on_event<&Self::of_request<Kind::collective_started>>);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(all, on_event<&Self::blocking_collective>);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(all,
                                                                     on_event<&Self::collective>);
    return owner;
  }

  void mark(Kind kind) const {
    const Record record{.start = time_, .end = time_, .kind = kind};
    (*take_)({&record, 1});
  }
  void begin(OTF2_StringRef, std::uint32_t, const OTF2_StringRef*) { mark(Kind::begin); }
  void end(std::int64_t) { mark(Kind::end); }

  void enter(OTF2_RegionRef) {
    require_intact(!std::exchange(is_inside_call_, true));
    start_ = time_;
    has_objects_ = false;
    call_.clear();
  }

  void leave(OTF2_RegionRef region) {
    require_intact(std::exchange(is_inside_call_, false) && region < functions_.size());
    if (call_.empty()) call_.emplace_back();
    for (Record& record : call_) {
      record.start = start_;
      record.end = time_;
      record.function = functions_[region];
      record.continues = &record != call_.data();
    }
    (*take_)(call_);
  }

  void parameter(OTF2_ParameterRef which, std::uint64_t value) {
    if (which == has_objects) {
      has_objects_ = true;
    } else if (which == peer_parameter) {
      call_.push_back({.peer = static_cast<Rank>(value), .kind = Kind::block});
    } else {
      require_intact(!call_.empty());
      (which == sent_parameter ? call_.back().sent : call_.back().received) = value;
    }
  }

  template <Kind kind>
  void of_request(std::uint64_t request) {
    call_.push_back({.request = static_cast<std::uint32_t>(request), .kind = kind});
  }

  Record& add(Kind kind, std::uint32_t peer, OTF2_CommRef comm, std::uint64_t request) {
    require_intact(comm < definitions_.communicators.size() &&
                   peer < definitions_.members_of(comm).size());
    return call_.emplace_back(Record{.peer = static_cast<Rank>(peer),
                                     .communicator = comm,
                                     .request = static_cast<std::uint32_t>(request),
                                     .kind = kind});
  }

  template <Kind kind>
  void message(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes,
               std::uint64_t request) {
    Record& record = add(kind, peer, comm, request);
    record.tag = static_cast<std::int32_t>(tag & INT32_MAX);
    (kind == Kind::send ? record.sent : record.received) = bytes;
  }

  template <Kind kind>
  void blocking(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes) {
    message<kind>(peer, comm, tag, bytes, 0);
  }

  void collective(OTF2_CollectiveOp operation, OTF2_CommRef comm, std::uint32_t root,
                  std::uint64_t sent, std::uint64_t received, std::uint64_t request) {
    const auto known = std::ranges::find_if(
        operations, [&](const auto& both) { return both[0] == operation || both[1] == operation; });
    require_intact(known != operations.end());
    const auto which = static_cast<Collective>(known - operations.begin());
    Record& record = add(Kind::collective, has_root(which) ? root : 0, comm, request);
    record.collective = which;
    record.is_uneven = operation != known->front();
    record.has_objects = has_objects_;
    record.sent = sent;
    record.received = received;
  }

  void blocking_collective(OTF2_CollectiveOp operation, OTF2_CommRef comm, std::uint32_t root,
                           std::uint64_t sent, std::uint64_t received) {
    collective(operation, comm, root, sent, received, 0);
  }

  QuietLibrary quiet_;
  fs::path anchor_;
  Owned<OTF2_Reader, OTF2_Reader_Close> reader_;
  Definitions& definitions_;
  std::exception_ptr failure_;
  std::map<OTF2_StringRef, std::string> strings_;
  std::map<OTF2_SystemTreeNodeRef, std::string> nodes_;
  std::vector<Location> locations_;
  std::vector<Function> functions_;  // by region

  const CallSink* take_ = nullptr;
  Time time_ = 0;   // of the present event
  Time start_ = 0;  // of the present call
  bool is_inside_call_ = false;
  bool has_objects_ = false;
  std::vector<Record> call_;
};

}  // namespace

void read_otf2(const fs::path& anchor, Definitions& definitions,
               const std::function<void(Rank, std::span<const Record>)>& take) {
  ArchiveReader reader{anchor, definitions};
  for (Rank rank = 0; rank < std::ssize(definitions.hosts); ++rank)
    reader.read_rank(rank, [&](std::span<const Record> call) { take(rank, call); });
}

}  // namespace tutti::recording
