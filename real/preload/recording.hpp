// Records an MPI program's calls, if TUTTI_RECORD asks for that.
#pragma once

#include <optional>

#include "algorithms/recording/recorder.hpp"
#include "real/mpi/library.hpp"

namespace tutti::preload {

/// Set between MPI_Init and MPI_Finalize, if the program is recorded.
inline constinit recording::Recorder* recorder = nullptr;

/// These are collective over MPI_COMM_WORLD. A failure to start aborts the job.
void start_recording();
void stop_recording();

/// `count` items, or a number of them for each rank. With `types`, each rank has its own.
class Amount {
 public:
  Amount() = default;
  Amount(MPI_Count count, MPI_Datatype type) : count_(count), type_(type) {}
  Amount(const int* counts, MPI_Datatype type) : counts_(counts), type_(type) {}
  Amount(const MPI_Count* counts, MPI_Datatype type) : large_counts_(counts), type_(type) {}
  Amount(const int* counts, const MPI_Datatype* types) : counts_(counts), types_(types) {}

  bool is_uneven() const { return counts_ != nullptr || large_counts_ != nullptr; }
  std::uint64_t bytes(int rank = 0) const;

 private:
  MPI_Count count_ = 0;
  const int* counts_ = nullptr;
  const MPI_Count* large_counts_ = nullptr;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  const MPI_Datatype* types_ = nullptr;
};

/// One call of the program. Say what it did once it has succeeded; it is recorded when this object
/// ends. A `request` is that of a call which does not block, and `persistent` leaves it inactive.
class MpiCall {
 public:
  /// Whether the present call is the program's own, and not one that MPI makes to serve another.
  static bool is_wanted() { return recorder != nullptr && !is_inside_call; }

  explicit MpiCall(recording::Function function);
  MpiCall(const MpiCall&) = delete;
  MpiCall& operator=(const MpiCall&) = delete;
  ~MpiCall();

  void send(MPI_Comm comm, int to, int tag, const Amount& amount,
            const MPI_Request* request = nullptr, bool persistent = false);
  void recv(MPI_Comm comm, const MPI_Status& status);
  void start_recv(MPI_Comm comm, int from, MPI_Request request, bool persistent = false);
  /// Of the two sides, only those are read that this rank uses. Where a collective has blocks, an
  /// amount is that of a block.
  void collective(MPI_Comm comm, const MPI_Request* request, Collective collective,
                  const Amount& from, const Amount& to, int root = 0);
  /// A neighbourhood collective counts as a message to and from each neighbour.
  void exchange_with_neighbours(MPI_Comm comm, const MPI_Request* request, const Amount& from,
                                const Amount& to);
  /// Making a communicator counts as a barrier among the ranks that take part.
  void create(MPI_Comm among, MPI_Comm created);
  void start(MPI_Request persistent);
  /// `request` is the handle as it was before the call.
  void complete(MPI_Request request, const MPI_Status& status);
  /// For a function whose traffic the recording cannot hold.
  void unseen();

 private:
  struct Communicator;
  friend struct RecordedHandles;

  std::optional<Communicator> find(MPI_Comm comm);
  void add(const recording::Record& record, const MPI_Request* request, bool persistent = false);
  void activate(recording::Record& record);

  static inline constinit thread_local bool is_inside_call = false;
  recording::Function function_;
  std::vector<recording::Record>& records_;
  recording::Time start_;
};

/// For a handle that is freed, since MPI may give it to another object.
void forget_communicator(MPI_Comm comm);
void forget_request(MPI_Request request);

/// A matched probe names the communicator of its message, and the receive does not.
void note_message(MPI_Message message, MPI_Comm comm);
MPI_Comm take_message(MPI_Message message);

/// Returns `make_call()`, and has `describe` record it if it succeeds.
template <class MakeCall, class Describe>
int recorded(recording::Function function, const MakeCall& make_call, const Describe& describe) {
  if (!MpiCall::is_wanted()) [[likely]]
    return make_call();
  MpiCall call{function};
  const int code = make_call();
  if (code == MPI_SUCCESS) describe(call);
  return code;
}

}  // namespace tutti::preload

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of parameters

#define TUTTI_LIST(...) __VA_ARGS__

/// Defines an MPI function, and also its PMPI_ name, which Fortran's bindings call. The body
/// follows.
#define TUTTI_DEFINE(name, parameters)                             \
  int PMPI_##name parameters __attribute__((alias("MPI_" #name))); \
  int MPI_##name parameters

/// For a function that is left to MPI and only recorded, as the statement on `call` says. `suffix`
/// is that of the large-count form, or nothing.
#define TUTTI_RECORD(name, suffix, parameters, arguments, ...)                                    \
  TUTTI_DEFINE(name##suffix, parameters) {                                                        \
    using namespace tutti::preload;                                                               \
    using enum tutti::Collective;                                                                 \
    return recorded(                                                                              \
        tutti::recording::function_named("MPI_" #name),                                           \
        [&] { return TUTTI_PMPI(name##suffix) arguments; }, [&](MpiCall& call) { __VA_ARGS__; }); \
  }

// NOLINTEND(bugprone-macro-parentheses)
