// MPI's point-to-point functions. MPI serves them all; they are defined here to be recorded.
#include "real/preload/recording.hpp"

namespace tutti::preload {
namespace {

// A program may ignore the status, but the recording needs it.
MPI_Status* or_own(MPI_Status* status, MPI_Status& own) {
  return status == MPI_STATUS_IGNORE ? &own : status;
}

// A call that completes some of several requests. It resets their handles, so they are copied.
class Completion {
 public:
  Completion(int count, const MPI_Request* requests) {
    if (requests != nullptr && count > 0) handles_.assign(requests, requests + count);
  }

  MPI_Status* or_own(MPI_Status* statuses) {
    if (statuses != MPI_STATUSES_IGNORE || handles_.empty()) return statuses;
    statuses_.resize(handles_.size());
    return statuses_.data();
  }

  void record_all(MpiCall& call, const MPI_Status* statuses) const {
    for (std::size_t i = 0; i < handles_.size(); ++i) call.complete(handles_[i], statuses[i]);
  }

  void record_some(MpiCall& call, int count, const int* indices, const MPI_Status* statuses) const {
    for (int i = 0; count != MPI_UNDEFINED && i < count; ++i) {
      if (indices[i] != MPI_UNDEFINED) call.complete(handles_[indices[i]], statuses[i]);
    }
  }

 private:
  std::vector<MPI_Request> handles_;
  std::vector<MPI_Status> statuses_;
};

MPI_Request handle_in(const MPI_Request* request) {
  return request != nullptr ? *request : MPI_REQUEST_NULL;
}

MPI_Comm communicator_of(const MPI_Message* message) {
  return message != nullptr ? take_message(*message) : MPI_COMM_NULL;
}

}  // namespace
}  // namespace tutti::preload

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of parameters

// As TUTTI_RECORD, with statements that run before the call.
#define TUTTI_RECORD_AFTER(name, suffix, parameters, arguments, before, ...)                      \
  TUTTI_DEFINE(name##suffix, parameters) {                                                        \
    using namespace tutti::preload;                                                               \
    if (!MpiCall::is_wanted()) return TUTTI_PMPI(name##suffix) arguments;                         \
    [[maybe_unused]] MPI_Status own;                                                              \
    before;                                                                                       \
    return recorded(                                                                              \
        tutti::recording::function_named("MPI_" #name),                                           \
        [&] { return TUTTI_PMPI(name##suffix) arguments; }, [&](MpiCall& call) { __VA_ARGS__; }); \
  }

// For a function that gets no record of its own. Its time goes to the next call.
#define TUTTI_NOTE(name, parameters, arguments, ...)                                             \
  TUTTI_DEFINE(name, parameters) {                                                               \
    using namespace tutti::preload;                                                              \
    return recorded(                                                                             \
        tutti::recording::function_named("polling"), [&] { return TUTTI_PMPI(name) arguments; }, \
        [&]([[maybe_unused]] MpiCall& call) { __VA_ARGS__; });                                   \
  }

#define TUTTI_SENDS(blocking, immediate, suffix, Count)                                            \
  TUTTI_RECORD(blocking, suffix,                                                                   \
               (const void* data, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm), \
               (data, count, type, to, tag, comm), call.send(comm, to, tag, {count, type}))        \
  TUTTI_RECORD(immediate, suffix,                                                                  \
               (const void* data, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm,  \
                MPI_Request* request),                                                             \
               (data, count, type, to, tag, comm, request),                                        \
               call.send(comm, to, tag, {count, type}, request))                                   \
  TUTTI_NOTE(blocking##_init##suffix,                                                              \
             (const void* data, Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm,    \
              MPI_Request* request),                                                               \
             (data, count, type, to, tag, comm, request),                                          \
             call.send(comm, to, tag, {count, type}, request, /*persistent=*/true))

#define TUTTI_MESSAGES(suffix, Count)                                                              \
  TUTTI_SENDS(Send, Isend, suffix, Count)                                                          \
  TUTTI_SENDS(Ssend, Issend, suffix, Count)                                                        \
  TUTTI_SENDS(Bsend, Ibsend, suffix, Count)                                                        \
  TUTTI_SENDS(Rsend, Irsend, suffix, Count)                                                        \
  TUTTI_RECORD_AFTER(Recv, suffix,                                                                 \
                     (void* data, Count count, MPI_Datatype type, int from, int tag,               \
                      MPI_Comm comm, MPI_Status* status),                                          \
                     (data, count, type, from, tag, comm, status), status = or_own(status, own),   \
                     call.recv(comm, *status))                                                     \
  TUTTI_RECORD(Irecv, suffix,                                                                      \
               (void* data, Count count, MPI_Datatype type, int from, int tag, MPI_Comm comm,      \
                MPI_Request* request),                                                             \
               (data, count, type, from, tag, comm, request),                                      \
               call.start_recv(comm, from, *request))                                              \
  TUTTI_NOTE(Recv_init##suffix,                                                                    \
             (void* data, Count count, MPI_Datatype type, int from, int tag, MPI_Comm comm,        \
              MPI_Request* request),                                                               \
             (data, count, type, from, tag, comm, request),                                        \
             call.start_recv(comm, from, *request, /*persistent=*/true))                           \
  TUTTI_RECORD_AFTER(                                                                              \
      Mrecv, suffix,                                                                               \
      (void* data, Count count, MPI_Datatype type, MPI_Message* message, MPI_Status* status),      \
      (data, count, type, message, status), status = or_own(status, own);                          \
      MPI_Comm comm = communicator_of(message),                                                    \
      if (comm != MPI_COMM_NULL) call.recv(comm, *status))                                         \
  TUTTI_RECORD_AFTER(                                                                              \
      Imrecv, suffix,                                                                              \
      (void* data, Count count, MPI_Datatype type, MPI_Message* message, MPI_Request* request),    \
      (data, count, type, message, request), MPI_Comm comm = communicator_of(message),             \
      if (comm != MPI_COMM_NULL) call.start_recv(comm, MPI_ANY_SOURCE, *request))                  \
  TUTTI_RECORD_AFTER(                                                                              \
      Sendrecv, suffix,                                                                            \
      (const void* out, Count sent, MPI_Datatype out_type, int to, int out_tag, void* in,          \
       Count room, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status* status), \
      (out, sent, out_type, to, out_tag, in, room, in_type, from, in_tag, comm, status),           \
      status = or_own(status, own), call.send(comm, to, out_tag, {sent, out_type});                \
      call.recv(comm, *status))                                                                    \
  TUTTI_RECORD_AFTER(Sendrecv_replace, suffix,                                                     \
                     (void* data, Count count, MPI_Datatype type, int to, int out_tag, int from,   \
                      int in_tag, MPI_Comm comm, MPI_Status* status),                              \
                     (data, count, type, to, out_tag, from, in_tag, comm, status),                 \
                     status = or_own(status, own), call.send(comm, to, out_tag, {count, type});    \
                     call.recv(comm, *status))

// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names

TUTTI_MESSAGES(, int)
#if MPI_VERSION >= 4
TUTTI_MESSAGES(_c, MPI_Count)
#endif

TUTTI_NOTE(Probe, (int from, int tag, MPI_Comm comm, MPI_Status* status),
           (from, tag, comm, status), )
TUTTI_NOTE(Iprobe, (int from, int tag, MPI_Comm comm, int* found, MPI_Status* status),
           (from, tag, comm, found, status), )
TUTTI_NOTE(Mprobe, (int from, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status),
           (from, tag, comm, message, status), note_message(*message, comm))
TUTTI_NOTE(Improbe,
           (int from, int tag, MPI_Comm comm, int* found, MPI_Message* message, MPI_Status* status),
           (from, tag, comm, found, message, status), if (*found != 0) note_message(*message, comm))

TUTTI_RECORD(Start, , (MPI_Request * request), (request), call.start(*request))
TUTTI_RECORD(Startall, , (int count, MPI_Request* requests), (count, requests),
             for (int i = 0; i < count; ++i) call.start(requests[i]))

TUTTI_DEFINE(Request_free, (MPI_Request * request)) {
  using namespace tutti::preload;
  if (MpiCall::is_wanted()) forget_request(handle_in(request));
  return TUTTI_PMPI(Request_free)(request);
}

TUTTI_RECORD_AFTER(Wait, , (MPI_Request * request, MPI_Status* status), (request, status),
                   status = or_own(status, own);
                   MPI_Request handle = handle_in(request), call.complete(handle, *status))
TUTTI_RECORD_AFTER(Test, , (MPI_Request * request, int* done, MPI_Status* status),
                   (request, done, status), status = or_own(status, own);
                   MPI_Request handle = handle_in(request),
                   if (*done != 0) call.complete(handle, *status))
TUTTI_RECORD_AFTER(Waitall, , (int count, MPI_Request* requests, MPI_Status* statuses),
                   (count, requests, statuses), Completion all(count, requests);
                   statuses = all.or_own(statuses), all.record_all(call, statuses))
TUTTI_RECORD_AFTER(Testall, , (int count, MPI_Request* requests, int* done, MPI_Status* statuses),
                   (count, requests, done, statuses), Completion all(count, requests);
                   statuses = all.or_own(statuses), if (*done != 0) all.record_all(call, statuses))
TUTTI_RECORD_AFTER(Waitany, , (int count, MPI_Request* requests, int* index, MPI_Status* status),
                   (count, requests, index, status), const Completion all(count, requests);
                   status = or_own(status, own), all.record_some(call, 1, index, status))
TUTTI_RECORD_AFTER(Testany, ,
                   (int count, MPI_Request* requests, int* index, int* done, MPI_Status* status),
                   (count, requests, index, done, status), const Completion all(count, requests);
                   status = or_own(status, own),
                   all.record_some(call, *done != 0 ? 1 : 0, index, status))
TUTTI_RECORD_AFTER(Waitsome, ,
                   (int count, MPI_Request* requests, int* done, int* indices,
                    MPI_Status* statuses),
                   (count, requests, done, indices, statuses), Completion all(count, requests);
                   statuses = all.or_own(statuses), all.record_some(call, *done, indices, statuses))
TUTTI_RECORD_AFTER(Testsome, ,
                   (int count, MPI_Request* requests, int* done, int* indices,
                    MPI_Status* statuses),
                   (count, requests, done, indices, statuses), Completion all(count, requests);
                   statuses = all.or_own(statuses), all.record_some(call, *done, indices, statuses))

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
