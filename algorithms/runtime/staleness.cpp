#include <fmt/core.h>

#include <limits>
#include <optional>
#include <tutti/communicator.hpp>
#include <tutti/error.hpp>
#include <tutti/staleness.hpp>

#include "algorithms/runtime/iteration_clock.hpp"
#include "algorithms/runtime/recorded_call.hpp"

namespace tutti {

struct Staleness::State {
  // Unless all ranks have finished, the clock's receives are still posted on the endpoint.
  ~State() {
    if (context) context->session().endpoint().run_alone([this] { clock.reset(); });
  }

  // Every step runs as a call in flight, so that other calls advance and a failure ends them all.
  void run(Task task) const {
    const detail::Turn turn = context->take_turn();
    detail::InFlightCall step;
    step.call = standing.call;
    step.task = std::move(task);
    context->session().launch(step);
    context->session().drive(step, true);
  }

  Task announce(Word iteration) {
    clock->announce(iteration);
    co_return;
  }
  Task listen() {
    if (context->group().size() > 1) context->session().endpoint().progress(false);
    clock->listen();
    co_return;
  }

  Word own() const { return clock->iterations()[context->rank()]; }

  std::shared_ptr<detail::Context> context;
  Word bound = 0;
  detail::InFlightCall standing;
  std::optional<detail::IterationClock> clock;
  bool finished = false;
  int exceptions_at_start = std::uncaught_exceptions();
};

Staleness::Staleness(const BasicCommunicator& world, std::int64_t bound)
    : state_(std::make_unique<State>()) {
  if (bound < 0) throw InputError(fmt::format("a staleness bound of {} is below 0", bound));
  state_->bound = bound;
  state_->context = Communicator{world.context()}.split(0).context();
  detail::RecordedCall{*state_->context}.finished_unseen(recording::function_named("staleness"));
  {
    const detail::Turn turn = state_->context->take_turn();
    state_->clock.emplace(state_->context->open_call(state_->standing, {},
                                                     {.kind = detail::Signature::Kind::protocol}));
  }
  // Hearing from everyone now opens the connections that announce() must not wait for.
  announce(0);
  state_->run(state_->clock->wait_for(0));
}

Staleness::Staleness(Staleness&&) noexcept = default;

Staleness::~Staleness() {
  try {
    if (state_ && std::uncaught_exceptions() == state_->exceptions_at_start) finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the session keeps the error for the next call
  }
}

void Staleness::announce(std::int64_t iteration) {
  if (state_->finished) throw InputError("staleness: this rank has finished");
  if (iteration < std::max<Word>(state_->own(), 0) ||
      iteration == std::numeric_limits<Word>::max()) {
    throw InputError(
        fmt::format("staleness: iteration {} cannot follow {}", iteration, state_->own()));
  }
  state_->run(state_->announce(iteration));
}

void Staleness::wait() {
  // Listening keeps unread words from piling up on a rank that never has to wait.
  state_->run(state_->listen());
  state_->run(state_->clock->wait_for(state_->own() - state_->bound));
}

void Staleness::advance() {
  announce(state_->own() + 1);
  wait();
}

std::vector<std::int64_t> Staleness::iterations() {
  state_->run(state_->listen());
  return state_->clock->iterations();
}

void Staleness::finish() {
  if (!std::exchange(state_->finished, true)) state_->run(state_->clock->close());
}

}  // namespace tutti
