#include "verify/symbolic/execution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/runtime/endpoint.hpp"
#include "sim/engine/fiber.hpp"

namespace tutti::verify {
namespace {

// A rank whose test() fails this often, while nothing else can happen, polls for ever.
constexpr unsigned max_idle_tests = 1000;

}  // namespace

/// The symbolic endpoint of one rank.
class Execution::Port final : public detail::Endpoint, detail::Observer {
 public:
  /// An operation that was posted under a schedule, and whose end the rank has not yet seen.
  struct Open {
    Operation* operation = nullptr;
    bool finished = false;
    bool denied = false;  ///< by test, since the rank last did anything else
  };

  Port(Execution& execution, const Group& world, const Element& element, Rank own_rank)
      : call{.endpoint = this, .element = element, .group = &world},
        rank(own_rank),
        execution_(&execution) {
    observer = this;
    strand = static_cast<StrandId>(rank);
  }

  /// Runs until the rank can only go on after another rank or a decision.
  void advance() {
    if (execution_->schedule_ == nullptr) {
      resume();
    } else if (tested == nullptr) {
      fiber_.start([this] { resume(); });
    } else if (find(*tested).finished) {
      fiber_.resume();
    }
  }

  /// Lets the test() in which the rank is paused return, whether or not its operation is finished.
  void end_test() { fiber_.resume(); }

  Open& find(const Operation& operation) {
    return *std::ranges::find(open, &operation, &Open::operation);
  }

  void reveal(Operation& operation) {
    std::erase_if(open, [&](const Open& each) { return each.operation == &operation; });
    complete(operation);
  }

  detail::Call call;
  Rank rank;
  Task task;
  bool is_awake = false;
  std::vector<Open> open;
  const Operation* tested = nullptr;
  unsigned idle_tests = 0;

 private:
  void resume() noexcept {
    guarded([&] {
      task.start();
      do {
        resume_ready();
      } while (!execution_->failure_ && reveal_one_awaited());
    });
  }

  // An operation that shares its waiter with another is in a wait_any, and needs a decision.
  bool reveal_one_awaited() {
    for (const Open& each : open) {
      const detail::Waiter* waiter = each.operation->waiter;
      if (!each.finished || waiter == nullptr) continue;
      const auto is_rival = [&](const Open& other) {
        return &other != &each && other.operation->waiter == waiter;
      };
      if (std::ranges::any_of(open, is_rival)) continue;
      reveal(*each.operation);
      return true;
    }
    return false;
  }

  // Keeps the first failure, as what follows it is only its consequence.
  template <class Action>
  void guarded(const Action& action) noexcept {
    if (execution_->failure_) return;
    try {
      action();
    } catch (...) {
      if (!execution_->failure_) execution_->failure_ = std::current_exception();
    }
  }

  void stop_if_failed() const {
    if (execution_->failure_) std::rethrow_exception(execution_->failure_);
  }

  TimingSchedule& schedule() const {
    if (execution_->schedule_ == nullptr) throw NeedsSchedule{};
    return *execution_->schedule_;
  }

  void note_activity() {
    idle_tests = 0;
    for (Open& each : open) each.denied = false;
  }

  void post(Operation& operation) override {
    stop_if_failed();
    const bool scheduled = execution_->schedule_ != nullptr;
    note_activity();
    if (scheduled) open.push_back({&operation});
    execution_->machine_.post(operation, strand, scheduled && schedule().buffers_next_send());
  }
  void post_local(Operation& operation) override { post(operation); }
  void detach(Operation& /*operation*/) noexcept override {}  // dropped() has ended the run
  void progress(bool /*wait*/) override {}

  // False is always right for some timing, and true once the other ranks have got far enough. A
  // rank that only polls gets an arbitrary false at most once, or its schedules would have no end.
  bool test(Operation& operation) override {
    stop_if_failed();
    TimingSchedule& decisions = schedule();
    if (operation.done) return true;
    if (!std::exchange(find(operation).denied, true) && decisions.decide(2) == 1) return false;
    if (!find(operation).finished) {
      tested = &operation;
      fiber_.pause();
      tested = nullptr;
      stop_if_failed();
      if (!find(operation).finished) return false;
    }
    reveal(operation);
    return true;
  }

  Seconds now() override { return {schedule().read_clock()}; }

  void allocate(detail::Buffer& buffer, const Element& /*element*/) override {
    buffer.state = new Memory{execution_->trace_, "scratch", buffer.count};
  }
  void release(detail::Buffer& buffer, const Element& /*element*/) noexcept override {
    const std::unique_ptr<Memory> memory{static_cast<Memory*>(std::exchange(buffer.state, {}))};
    if (std::uncaught_exceptions() == 0) guarded([&] { memory->check_free(strand); });
  }

  std::uint32_t fork() override { return execution_->trace_.fork(strand); }
  void join(std::uint32_t child) override { execution_->trace_.join(child); }

  std::uint32_t set_event() override { return execution_->trace_.set_event(strand); }
  void saw_event(std::uint32_t id) override { execution_->trace_.see_event(id, strand); }

  const detail::Call* with_origin(const detail::Call* outer, detail::Origin origin) override {
    const void* text = origin.label != nullptr ? origin.label : origin.caller.file_name();
    detail::Call& nested =
        nested_calls_.try_emplace({text, origin.caller.line()}, *outer).first->second;
    nested.origin = origin;
    return &nested;
  }

  void awaited(Operation& operation) override {
    TraceEntry& entry = execution_->trace_.entries[Machine::entry_of(operation)];
    if (entry.awaited) return;
    entry.awaited = execution_->trace_.tick(strand);
    note_activity();
  }

  void dropped(Operation& operation) noexcept override {
    if (std::uncaught_exceptions() != 0) return;
    guarded([&] {
      throw Fault{"unawaited",
                  fmt::format("rank {} drops a request without awaiting it", rank),
                  {Machine::entry_of(operation)}};
    });
  }

  std::size_t choose(std::span<Operation* const> finished) override {
    return schedule().decide(finished.size());
  }

  Execution* execution_;
  sim::Fiber fiber_;
  std::map<std::pair<const void*, unsigned>, detail::Call> nested_calls_;
};

Execution::Execution(const Group& world, const Element& element, Terms& terms,
                     TimingSchedule* schedule)
    : schedule_(schedule),
      trace_(world.size()),
      machine_(trace_, terms, [this](Operation& operation) { finish(operation); }) {
  for (Rank rank = 0; rank < world.size(); ++rank) {
    ports_.push_back(std::make_unique<Port>(*this, world, element, rank));
  }
}

Execution::~Execution() {
  if (!failure_) failure_ = std::make_exception_ptr(Fault{});  // silences what is torn down
  for (const std::unique_ptr<Port>& port : ports_) {
    if (port->tested != nullptr) port->end_test();
    port->forget_ready();
    port->task = {};
  }
}

Slice Execution::add_buffer(const char* name, std::size_t count) {
  Memory& memory = memories_.emplace_back(trace_, name, count);
  return buffers_.emplace_back(detail::Buffer{.count = count, .state = &memory}).whole();
}

void Execution::finish(Operation& operation) {
  Port& port = *static_cast<Port*>(operation.call->endpoint);
  if (schedule_ == nullptr) {
    port.complete(operation);
  } else {
    port.find(operation).finished = true;
  }
  if (operation.waiter != nullptr || port.tested == &operation) wake(port);
}

void Execution::wake(Port& port) {
  if (!std::exchange(port.is_awake, true)) awake_.push_back(&port);
}

void Execution::settle() {
  for (; !failure_ && !awake_.empty(); awake_.pop_front()) {
    awake_.front()->is_awake = false;
    awake_.front()->advance();
  }
  if (failure_) std::rethrow_exception(failure_);
}

bool Execution::decide_a_wait() {
  std::vector<std::pair<Port*, Operation*>> options;
  for (const std::unique_ptr<Port>& port : ports_) {
    if (port->tested != nullptr) continue;
    for (const Port::Open& each : port->open) {
      if (each.finished && each.operation->waiter != nullptr) {
        options.emplace_back(port.get(), each.operation);
      }
    }
  }
  if (options.empty()) return false;
  const auto [port, operation] = options[schedule_->decide(options.size())];
  port->reveal(*operation);
  wake(*port);
  return true;
}

bool Execution::answer_a_test() {
  Port* least_idle = nullptr;
  for (const std::unique_ptr<Port>& port : ports_) {
    if (port->tested == nullptr) continue;
    if (least_idle == nullptr || port->idle_tests < least_idle->idle_tests) least_idle = port.get();
  }
  if (least_idle == nullptr || ++least_idle->idle_tests > max_idle_tests) return false;
  least_idle->end_test();
  return true;
}

void Execution::run(const std::function<Task(Channel)>& program) {
  try {
    for (const std::unique_ptr<Port>& port : ports_) {
      port->task = program(Channel{port->call, *port->call.group, port->rank});
      wake(*port);
    }
    do {
      settle();
    } while (decide_a_wait() || answer_a_test());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw Fault{"misuse", error.what()};
  }
  check_end();
}

void Execution::check_end() const {
  if (!std::ranges::all_of(ports_, [](const auto& port) { return port->task.done(); })) {
    throw_stuck();
  }
  for (EntryId id = 0; const TraceEntry& entry : trace_.entries) {
    if (!entry.awaited) throw Fault{"unawaited", "a request outlives the call", {id}};
    if (entry.sends() && entry.partner == no_entry) {
      throw Fault{"unmatched", fmt::format("rank {} never receives a message", entry.peer), {id}};
    }
    ++id;
  }
}

// Follows who waits for whom, up to a rank that has ended or round a cycle.
void Execution::throw_stuck() const {
  std::vector<EntryId> waits_in(ports_.size(), no_entry);
  for (const Machine::Message* message : machine_.unmatched()) {
    const Rank rank = trace_.rank_of(message->entry);
    const Operation* operation = message->operation;
    if (operation == nullptr || waits_in[rank] != no_entry) continue;
    if (operation->waiter != nullptr || operation == ports_[rank]->tested) {
      waits_in[rank] = message->entry;
    }
  }
  const auto first =
      std::ranges::find_if(waits_in, [](EntryId entry) { return entry != no_entry; });
  if (first == waits_in.end()) throw Fault{"deadlock", "a rank waits, but not for a message"};

  std::vector<EntryId> chain;
  EntryId entry = *first;
  for (; entry != no_entry && std::ranges::count(chain, entry) == 0;
       entry = waits_in[trace_.entries[entry].peer]) {
    chain.push_back(entry);
  }
  if (entry == no_entry) {
    const TraceEntry& last = trace_.entries[chain.back()];
    throw Fault{"unmatched",
                fmt::format("rank {} waits for rank {}, which ends without {} that message",
                            trace_.rank_of(chain.back()), last.peer,
                            last.sends() ? "receiving" : "sending"),
                {chain.back()}};
  }
  chain.erase(chain.begin(), std::ranges::find(chain, entry));
  std::string cycle = fmt::format("rank {}", trace_.rank_of(entry));
  for (const EntryId each : chain) cycle += fmt::format(" → rank {}", trace_.entries[each].peer);
  throw Fault{"deadlock", "ranks wait for each other: " + cycle, chain};
}

}  // namespace tutti::verify
