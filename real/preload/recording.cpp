#include "real/preload/recording.hpp"

#include <numeric>
#include <unordered_map>

#include "algorithms/base/text.hpp"

namespace tutti::preload {

using recording::Record;

struct MpiCall::Communicator : recording::Communicator {
  int rank = 0;
  int size = 0;  // 0 for one that cannot be recorded
  std::uint64_t children = 0;
};

// What the program's handles stand for. It is never destroyed, since MPI may be called at exit.
struct RecordedHandles {
  struct Request {
    Record record;  // with a request number while it is active
    bool persistent = false;
    /// The messages of a neighbourhood collective, in place of `record`.
    std::vector<Record> parts{};
  };

  static RecordedHandles& all() {
    static auto& handles = *new RecordedHandles;
    return handles;
  }

  static MpiCall::Communicator describe(MPI_Comm comm, std::optional<std::uint64_t> identity) {
    int is_inter = 0;
    TUTTI_PMPI(Comm_test_inter)(comm, &is_inter);
    if (is_inter != 0) return {};
    MpiCall::Communicator described;
    TUTTI_PMPI(Comm_rank)(comm, &described.rank);
    TUTTI_PMPI(Comm_size)(comm, &described.size);
    MPI_Group own = MPI_GROUP_NULL;
    MPI_Group world = MPI_GROUP_NULL;
    TUTTI_PMPI(Comm_group)(comm, &own);
    TUTTI_PMPI(Comm_group)(MPI_COMM_WORLD, &world);
    std::vector<int> ranks(described.size);
    std::vector<int> members(described.size);
    std::iota(ranks.begin(), ranks.end(), 0);
    TUTTI_PMPI(Group_translate_ranks)(own, described.size, ranks.data(), world, members.data());
    TUTTI_PMPI(Group_free)(&own);
    TUTTI_PMPI(Group_free)(&world);
    if (std::ranges::count(members, MPI_UNDEFINED) > 0) return {};
    static_cast<recording::Communicator&>(described) =
        recorder->add_communicator(members, identity);
    return described;
  }

  // Threads may make communicators at once, so only the order on one parent is the same on all
  // ranks.
  void add(MPI_Comm comm, MPI_Comm parent) {
    const auto lock = this->lock();
    std::optional<std::uint64_t> identity;
    if (const auto known = communicators.find(parent);
        known != communicators.end() && parent != comm)
      identity = known->second.identity_of_child(++known->second.children);
    if (comm != MPI_COMM_NULL) communicators[comm] = describe(comm, identity);
  }

  std::unique_lock<std::mutex> lock() {
    return has_threads ? std::unique_lock{mutex} : std::unique_lock<std::mutex>{};
  }

  // The oldest, since MPI gives one handle to all sends that are done at once.
  auto find(MPI_Request handle) {
    const auto found = requests.lower_bound(handle);
    return found != requests.end() && found->first == handle ? found : requests.end();
  }

  bool has_threads = false;
  std::mutex mutex;
  std::unordered_map<MPI_Comm, MpiCall::Communicator> communicators;
  std::multimap<MPI_Request, Request> requests;
  std::unordered_map<MPI_Message, MPI_Comm> messages;
};

namespace {

void read_status(Record& record, const MPI_Status& status) {
  MPI_Count bytes = 0;
  TUTTI_PMPI(Get_elements_x)(&status, MPI_BYTE, &bytes);
  record.received = static_cast<std::uint64_t>(bytes);
  record.peer = status.MPI_SOURCE;
  record.tag = status.MPI_TAG;
}

bool was_cancelled(const MPI_Status& status) {
  int cancelled = 0;
  TUTTI_PMPI(Test_cancelled)(&status, &cancelled);
  return cancelled != 0;
}

struct Neighbours {
  std::vector<int> sources;
  std::vector<int> destinations;
  bool are_on_grid = false;
};

Neighbours neighbours_in(MPI_Comm comm, int rank) {
  int topology = 0;
  int count = 0;
  TUTTI_PMPI(Topo_test)(comm, &topology);
  if (topology == MPI_DIST_GRAPH) {
    int outgoing = 0;
    int is_weighted = 0;
    TUTTI_PMPI(Dist_graph_neighbors_count)(comm, &count, &outgoing, &is_weighted);
    // MPI refuses a null pointer, even for no neighbours.
    std::vector<int> sources(count + 1);
    std::vector<int> destinations(outgoing + 1);
    std::vector<int> weights(count + outgoing + 1);
    TUTTI_PMPI(Dist_graph_neighbors)(comm, count, sources.data(), weights.data(), outgoing,
                                     destinations.data(), &weights[count]);
    sources.pop_back();
    destinations.pop_back();
    return {sources, destinations};
  }
  std::vector<int> ranks;
  if (topology == MPI_CART) {
    TUTTI_PMPI(Cartdim_get)(comm, &count);
    ranks.resize(2 * count);
    for (int i = 0; i < count; ++i)
      TUTTI_PMPI(Cart_shift)(comm, i, 1, &ranks[2 * i], &ranks[(2 * i) + 1]);
  } else {
    TUTTI_PMPI(Graph_neighbors_count)(comm, rank, &count);
    ranks.resize(count);
    if (count > 0) TUTTI_PMPI(Graph_neighbors)(comm, rank, count, ranks.data());
  }
  return {ranks, ranks, topology == MPI_CART};
}

std::uint64_t bytes_of_all(const Amount& block, int ranks) {
  if (!block.is_uneven()) return block.bytes() * ranks;
  std::uint64_t bytes = 0;
  for (int rank = 0; rank < ranks; ++rank) bytes += block.bytes(rank);
  return bytes;
}

}  // namespace

void start_recording() {
  const std::optional<std::string> folder = detail::variable("TUTTI_RECORD");
  if (!folder || recorder != nullptr) return;
  try {
    recording::Meeting world{
        .allgather = [](const std::string& own) { return mpi::gather_texts(MPI_COMM_WORLD, own); },
        .barrier = [] { TUTTI_MPI(Barrier, MPI_COMM_WORLD); }};
    TUTTI_MPI(Comm_rank, MPI_COMM_WORLD, &world.rank);
    TUTTI_MPI(Comm_size, MPI_COMM_WORLD, &world.ranks);
    int threads = 0;
    TUTTI_MPI(Query_thread, &threads);
    RecordedHandles::all().has_threads = threads == MPI_THREAD_MULTIPLE;
    recorder = &recording::Recorder::start(*folder, world);
    RecordedHandles::all().add(MPI_COMM_WORLD, MPI_COMM_NULL);
  } catch (const std::exception& error) {
    mpi::abort_job(1, error.what());
  }
}

// Only now does the recorder get a user, so that an exit without MPI_Finalize is no regular end.
void stop_recording() {
  recording::Recorder* own = std::exchange(recorder, nullptr);
  if (own == nullptr) return;
  own->join();
  own->close();
}

std::uint64_t Amount::bytes(int rank) const {
  const MPI_Count count = counts_ != nullptr         ? counts_[rank]
                          : large_counts_ != nullptr ? large_counts_[rank]
                                                     : count_;
  MPI_Count size = 0;
  if (count > 0) TUTTI_PMPI(Type_size_x)(types_ != nullptr ? types_[rank] : type_, &size);
  return static_cast<std::uint64_t>(count * size);
}

MpiCall::MpiCall(recording::Function function)
    : function_(function), records_(recording::draft_of_thread()), start_(recording::now()) {
  records_.clear();
  is_inside_call = true;
}

MpiCall::~MpiCall() {
  is_inside_call = false;
  if (records_.empty()) {
    recording::Recorder::add_poll(start_);
  } else if (recorder != nullptr) {
    recorder->add_call(function_, start_, records_);
  }
}

std::optional<MpiCall::Communicator> MpiCall::find(MPI_Comm comm) {
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  const auto [known, is_new] = handles.communicators.try_emplace(comm);
  // Those whose making was not seen count as one, if they have the same members.
  if (is_new) known->second = RecordedHandles::describe(comm, 0);
  if (known->second.size > 0) return known->second;
  function_ = recording::function_named("call on an intercommunicator");
  unseen();
  return std::nullopt;
}

void MpiCall::unseen() { records_.emplace_back(); }

void MpiCall::activate(Record& record) {
  record.request = recorder->new_request();
  Record& start = records_.emplace_back(record);
  if (record.kind == Record::Kind::recv) start.kind = Record::Kind::recv_started;
  if (record.kind == Record::Kind::collective) start.kind = Record::Kind::collective_started;
}

void MpiCall::add(const Record& record, const MPI_Request* request, bool persistent) {
  if (request == nullptr) return records_.push_back(record);
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  const auto added =
      handles.requests.emplace(*request, RecordedHandles::Request{record, persistent});
  if (!persistent) activate(added->second.record);
}

void MpiCall::send(MPI_Comm comm, int to, int tag, const Amount& amount, const MPI_Request* request,
                   bool persistent) {
  const std::optional<Communicator> ranks = to != MPI_PROC_NULL ? find(comm) : std::nullopt;
  if (!ranks) return;
  add({.sent = amount.bytes(),
       .peer = to,
       .tag = tag,
       .communicator = ranks->number,
       .kind = Record::Kind::send},
      request, persistent);
}

void MpiCall::recv(MPI_Comm comm, const MPI_Status& status) {
  if (status.MPI_SOURCE == MPI_PROC_NULL) return;
  if (const std::optional<Communicator> ranks = find(comm)) {
    records_.push_back({.communicator = ranks->number, .kind = Record::Kind::recv});
    read_status(records_.back(), status);
  }
}

void MpiCall::start_recv(MPI_Comm comm, int from, MPI_Request request, bool persistent) {
  const std::optional<Communicator> ranks = from != MPI_PROC_NULL ? find(comm) : std::nullopt;
  if (ranks) add({.communicator = ranks->number, .kind = Record::Kind::recv}, &request, persistent);
}

void MpiCall::collective(MPI_Comm comm, const MPI_Request* request, Collective collective,
                         const Amount& from, const Amount& to, int root) {
  const std::optional<Communicator> ranks = find(comm);
  if (!ranks) return;
  const int rank = ranks->rank;
  const int size = ranks->size;
  // Only a root knows the whole vector of a gather or a scatter.
  const Amount& whole = collective == Collective::scatter ? from : to;
  const Amount& part = collective == Collective::scatter ? to : from;
  const bool knows_whole = !has_root(collective) || rank == root;
  const std::uint64_t own = (knows_whole ? whole : part).bytes(rank);
  const std::uint64_t all = has_blocks(collective) && knows_whole ? bytes_of_all(whole, size) : own;
  Record record = recording::collective_record(collective, all, own, rank, root);
  record.communicator = ranks->number;
  record.is_uneven = name_of(function_).ends_with('v') || (knows_whole && whole.is_uneven());
  if (collective == Collective::alltoall && record.is_uneven) {
    record.sent = bytes_of_all(from, size);
    for (int peer = 0; peer < size; ++peer) {
      const Record block{.sent = from.bytes(peer),
                         .received = to.bytes(peer),
                         .peer = peer,
                         .kind = Record::Kind::block};
      if (block.sent + block.received > 0) records_.push_back(block);
    }
  }
  add(record, request);
}

void MpiCall::exchange_with_neighbours(MPI_Comm comm, const MPI_Request* request,
                                       const Amount& from, const Amount& to) {
  const std::optional<Communicator> ranks = find(comm);
  if (!ranks) return;
  const Neighbours neighbours = neighbours_in(comm, ranks->rank);
  std::vector<Record> parts;
  // On a grid, a rank may be the neighbour on both sides, so each direction has a tag of its own.
  const auto add_part = [&](Record part, int direction) {
    part.tag = INT32_MAX - (neighbours.are_on_grid ? direction : 0);
    part.communicator = ranks->number;
    if (part.peer != MPI_PROC_NULL) parts.push_back(part);
  };
  for (int i = 0; const int peer : neighbours.destinations) {
    add_part({.sent = from.bytes(i), .peer = peer, .kind = Record::Kind::send}, i);
    ++i;
  }
  for (int i = 0; const int peer : neighbours.sources) {
    add_part({.received = to.bytes(i), .peer = peer, .kind = Record::Kind::recv}, i ^ 1);
    ++i;
  }
  if (request == nullptr || parts.empty()) {
    records_.assign(parts.begin(), parts.end());
    return;
  }
  for (Record& part : parts) activate(part);
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  handles.requests.emplace(*request, RecordedHandles::Request{{}, false, std::move(parts)});
}

void MpiCall::create(MPI_Comm among, MPI_Comm created) {
  RecordedHandles::all().add(created, among);
  if (among != MPI_COMM_NULL) collective(among, nullptr, Collective::barrier, {}, {});
}

void MpiCall::start(MPI_Request persistent) {
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  const auto known = handles.find(persistent);
  if (known != handles.requests.end()) activate(known->second.record);
}

void MpiCall::complete(MPI_Request request, const MPI_Status& status) {
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  const auto known = handles.find(request);
  if (known == handles.requests.end()) return;
  if (!known->second.parts.empty()) {
    for (const Record& part : known->second.parts) {
      records_.push_back(part);
      if (part.kind == Record::Kind::send) records_.back().kind = Record::Kind::send_completed;
    }
    handles.requests.erase(known);
    return;
  }
  if (known->second.record.request == 0) return;
  Record& record = records_.emplace_back(known->second.record);
  known->second.record.request = 0;
  if (!known->second.persistent) handles.requests.erase(known);
  if (record.kind == Record::Kind::collective) return;
  if (was_cancelled(status)) {
    record.kind = Record::Kind::cancelled;
  } else if (record.kind == Record::Kind::send) {
    record.kind = Record::Kind::send_completed;
  } else {
    read_status(record, status);
  }
}

void forget_request(MPI_Request request) {
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  const auto known = handles.find(request);
  if (known != handles.requests.end()) handles.requests.erase(known);
}

void forget_communicator(MPI_Comm comm) {
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  handles.communicators.erase(comm);
}

void note_message(MPI_Message message, MPI_Comm comm) {
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  if (message != MPI_MESSAGE_NO_PROC) handles.messages[message] = comm;
}

MPI_Comm take_message(MPI_Message message) {
  RecordedHandles& handles = RecordedHandles::all();
  const auto lock = handles.lock();
  const auto known = handles.messages.extract(message);
  return known ? known.mapped() : MPI_COMM_NULL;
}

}  // namespace tutti::preload
