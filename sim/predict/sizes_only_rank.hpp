// A rank that takes the steps of a plan. It is one coroutine, and its buffers have only sizes.
#pragma once

#include <list>

#include "sim/engine/fiber.hpp"
#include "sim/predict/sizes_only_call.hpp"
#include "sim/predict/symmetry.hpp"

namespace tutti::sim {

class SizesOnlyRank final : public SimulatedEndpoint {
 public:
  /// `role` is null unless the rank stands for a class.
  SizesOnlyRank(Simulation& simulation, JobRun& job, Rank rank, Representative* role);

  void post(detail::Operation& operation) override;
  void progress(bool /*wait*/) override {}
  bool test(detail::Operation& operation) override;
  void allocate(detail::Buffer& /*buffer*/, const Element& /*element*/) override {}
  void release(detail::Buffer& /*buffer*/, const Element& /*element*/) noexcept override {}
  void wake() override;
  /// The delay counts as straggling.
  void wake_after(Seconds delay);

  double slowdown = 1;        ///< of its compute
  std::vector<Rank> watched;  ///< the ranks of the job's timeline that it stands for

  bool finished = false;
  Seconds finish;
  Seconds computed;
  Seconds incoming;  ///< the time of its incoming flow in the last FlowStep
  CriticalPath path;
  Label waits_in = 0;

 private:
  /// The segments that a shortened pipeline leaves out on one route to a peer.
  struct LeftOut {
    Rank peer = 0;
    std::uint16_t adapter = 0;
    double bytes = 0;
  };

  struct ActiveCall : SizesOnlyCall {
    std::optional<Seconds> rest{};  ///< see ShortPipeline
    mutable std::vector<LeftOut> left_out{};
  };

  struct Background {
    ActiveCall call{};
    Handle handle = 0;
    Label label = 0;
    Task task{};
  };

  /// For an algorithm that calls Request::test in a loop, which is no coroutine and must pause.
  struct Poller {
    Fiber fiber;
    bool paused = false;
    int failed_tests = 0;  ///< since the last awaited request
    std::exception_ptr error{};
  };

  void proceed();

  // A weight is the number of iterations that the present one stands for.
  Task take_all();
  Task take(const PlanSteps& steps, double weight);
  Task take(const CallStep& step, double weight);
  Task take(const TransferStep& step, double weight);
  Task take(const ComputeStep& step, double weight);
  Task take(const WaitStep& step, double weight);
  Task take(const FlowStep& step, double weight);
  Task take(const ProtocolStep& step, double weight);
  Task take(const StreamStep& stream, double weight);
  Task take(const RepeatStep& step, double weight);

  template <class Communication>
  Task communicate(const Communication& step, double weight);
  ActiveCall new_call(double weight, std::size_t split = 0);
  ActiveCall call_for(const CallStep& step, double weight);
  ActiveCall call_for(const TransferStep& step, double weight);
  Channel open_protocol(ActiveCall& call, Bytes size) const;
  Task perform(ActiveCall& call, const CallStep& step);
  Task perform(ActiveCall& call, const TransferStep& step);
  Representative::LoneCall* lone_call(const CallStep& step) const;
  Task finish_pipeline(const ActiveCall& call);
  template <class Test>
  Task wait_for_background(Test is_awaited);

  Task perform_streamed(ActiveCall& call, StreamedStep step);
  Request post_streamed(ActiveCall& call, const StreamedStep& step);
  Task finish_streamed(Background& started);

  Request delay(const detail::Call& call, Seconds time);
  void record_call(Label label, double weight, Seconds start, bool in_background);
  void record_exposed(Label label, Seconds since);

  JobRun* job_;
  Rank job_rank_;
  Representative* role_;
  std::size_t outer_samples_ = 1;
  std::list<Background> background_;  // the oldest first
  Task task_;
  std::unique_ptr<Poller> poller_;
};

}  // namespace tutti::sim
