#include "algorithms/runtime/recorded_call.hpp"

#include <numeric>
#include <set>
#include <tutti/communicator.hpp>

#include "algorithms/recording/recorder.hpp"

namespace tutti::detail {

using recording::Record;

struct RecordedCommunicator : recording::Communicator {
  std::vector<Rank> members;  // as the recording numbers them
};

struct RecordedRequest {
  Record completion;
  std::atomic<bool> is_recorded = false;
};

namespace {

using Objects = std::span<const std::string>;

Objects objects_at(const void* data, std::size_t count) {
  if (data == nullptr || count == 0 || count == RawCall::unknown_size) return {};
  return {static_cast<const std::string*>(data), count};
}

std::uint64_t bytes_in(Objects objects) {
  std::uint64_t bytes = 0;
  for (const std::string& object : objects) bytes += object.size();
  return bytes;
}

recording::Function function_for(std::span<const Record> records) {
  const Record& last = records.back();
  if (last.kind == Record::Kind::collective) return recording::function_of(last.collective);
  if (records.size() > 1) return recording::function_named("sendrecv");
  return last.kind == Record::Kind::send ? recording::function_named("send")
                                         : recording::function_named("recv");
}

void record_as(Context& context, std::vector<Rank> members,
               std::optional<std::uint64_t> identity = {}) {
  const recording::Communicator added =
      context.session().recorder->add_communicator(members, identity);
  context.recorded =
      std::make_shared<const RecordedCommunicator>(RecordedCommunicator{added, std::move(members)});
}

}  // namespace

void record_calls(const BasicCommunicator& world, const std::filesystem::path& folder) {
  const Communicator all{world.context()};
  recording::Recorder* recorder = recording::Recorder::current();
  std::vector<Rank> members = all.allgather(recorder != nullptr ? recorder->rank() : -1);
  const std::set<Rank> distinct{members.begin(), members.end()};
  if (*distinct.rbegin() < 0) {
    recorder = &recording::Recorder::start(
        folder, {all.rank(), all.size(), [&](const std::string& own) { return all.allgather(own); },
                 [&] { all.barrier(); }});
    std::iota(members.begin(), members.end(), 0);
  } else if (*distinct.begin() < 0 || distinct.size() < members.size()) {
    throw InputError(
        "TUTTI_RECORD: the first communicator that a process connects must hold all ranks of the "
        "recording, and this one has others");
  }
  recorder->join();
  world.context()->session().recorder = recorder;
  record_as(*world.context(), std::move(members));
}

void record_subset(const Context& parent, std::span<const Rank> ranks, std::uint32_t id,
                   Context& subset) {
  if (!parent.recorded) return;
  std::vector<Rank> members;
  for (const Rank rank : ranks) members.push_back(parent.recorded->members[rank]);
  record_as(subset, std::move(members), parent.recorded->identity_of_child(id));
}

recording::Time RecordedCall::begin() {
  recording::draft_of_thread().clear();
  return recording::now();
}

void RecordedCall::add(const RawCall& call) {
  std::vector<Record>& records = recording::draft_of_thread();
  const Rank rank = context_->rank();
  const std::size_t size = call.element.size;
  const bool is_uneven = !call.counts.empty();
  const std::size_t count =
      is_uneven ? std::reduce(call.counts.begin(), call.counts.end()) : call.count;
  const std::size_t own = is_uneven ? call.counts[rank] : count / context_->group().size();
  Record record =
      recording::collective_record(call.collective, count * size, own * size, rank, call.root);
  if (call.collective == Collective::barrier) record.sent = record.received = 0;
  record.communicator = context_->recorded->number;
  record.has_objects = call.element.type == Type::object;
  record.is_uneven = is_uneven && !record.has_objects;
  if (record.has_objects) {
    record.sent = bytes_in(objects_at(call.input, call.input_size));
    record.received = 0;
    arriving_ = objects_at(call.output, call.output_size);
  } else if (is_uneven && call.collective == Collective::alltoall) {
    const auto sent = call.input_counts.empty() ? call.counts : call.input_counts;
    record.sent = size * std::reduce(sent.begin(), sent.end());
    for (Rank peer = 0; peer < std::ssize(sent); ++peer) {
      if (sent[peer] == 0 && call.counts[peer] == 0) continue;
      records.push_back({.sent = size * sent[peer],
                         .received = size * call.counts[peer],
                         .peer = peer,
                         .kind = Record::Kind::block});
    }
  }
  records.push_back(record);
}

void RecordedCall::add(const RawMessage& message) {
  std::vector<Record>& records = recording::draft_of_thread();
  const bool sends = message.direction == RawMessage::Direction::send;
  std::uint64_t bytes = message.count * message.element.size;
  if (message.element.type == Type::object) {
    const Objects objects = objects_at(message.data, message.count);
    bytes = sends ? bytes_in(objects) : 0;
    if (!sends) arriving_ = objects;
  }
  records.push_back({.sent = sends ? bytes : 0,
                     .received = sends ? 0 : bytes,
                     .peer = message.peer,
                     .tag = message.tag,
                     .communicator = context_->recorded->number,
                     .kind = sends ? Record::Kind::send : Record::Kind::recv});
}

void RecordedCall::add_finished() const {
  std::vector<Record>& records = recording::draft_of_thread();
  records.back().received += bytes_in(arriving_);
  context_->session().recorder->add_call(function_for(records), start_, records);
}

void RecordedCall::add_started(InFlightCall& in_flight) const {
  std::vector<Record>& records = recording::draft_of_thread();
  recording::Recorder& recorder = *context_->session().recorder;
  const recording::Function function = function_for(records);
  Record& record = records.back();
  record.request = recorder.new_request();
  in_flight.recorded = std::make_shared<RecordedRequest>();
  Record& completion = in_flight.recorded->completion = record;
  if (record.kind == Record::Kind::send) {
    completion.kind = Record::Kind::send_completed;
  } else {
    record.kind = record.kind == Record::Kind::recv ? Record::Kind::recv_started
                                                    : Record::Kind::collective_started;
  }
  if (!arriving_.empty()) {
    in_flight.on_completion = [&completion, arriving = arriving_,
                               then = std::move(in_flight.on_completion)] {
      completion.received = bytes_in(arriving);
      if (then) then();
    };
  }
  recorder.add_call(function, start_, records);
}

void RecordedCall::add_wait(InFlightCall& in_flight) const {
  if (!in_flight.recorded) return;
  if (!in_flight.completed) return recording::Recorder::add_poll(start_);
  if (in_flight.recorded->is_recorded.exchange(true)) return;
  context_->session().recorder->add_call(recording::function_named("wait"), start_,
                                         {&in_flight.recorded->completion, 1});
}

void RecordedCall::finished_unseen(recording::Function function) const {
  if (context_ != nullptr) context_->session().recorder->add_call_without_traffic(function, start_);
}

}  // namespace tutti::detail
