#include "verify/single_rank.hpp"

#include <deque>
#include <numeric>

#include "algorithms/runtime/endpoint.hpp"
#include "verify/specification.hpp"
#include "verify/symbolic/digest.hpp"

namespace tutti::verify {
namespace {

class SingleRankEndpoint final : public detail::Endpoint, detail::Observer {
 public:
  using Operation = detail::Operation;

  explicit SingleRankEndpoint(const SingleRankRun& run) : run_(&run) {
    observer = this;
    for (const ReceivedWord& each : run.words) words_[{each.from, each.lane}].push_back(each.word);
  }

  std::uint64_t digest() const {
    return std::accumulate(digests_.begin(), digests_.end(), std::uint64_t{0});
  }

 private:
  void post(Operation& operation) override {
    if (++operations_ > run_->max_operations) throw CannotGoOn{};
    digests_[strand] = with_operation(digests_[strand], operation);
    if (run_->posted) run_->posted(operation);
    if (operation.kind == Operation::Kind::recv_word) {
      std::deque<Word>& queue = words_[{operation.peer, operation.tag % Channel::all_lanes}];
      if (queue.empty()) throw CannotGoOn{};
      operation.word = queue.front();
      queue.pop_front();
    }
    complete(operation);
  }
  void post_local(Operation& operation) override { post(operation); }
  void detach(Operation& /*operation*/) noexcept override {}
  void progress(bool /*wait*/) override {}
  void allocate(detail::Buffer& /*buffer*/, const Element& /*element*/) override {}
  void release(detail::Buffer& /*buffer*/, const Element& /*element*/) noexcept override {}

  bool test(Operation& /*operation*/) override { throw CannotGoOn{}; }
  Seconds now() override { throw CannotGoOn{}; }
  std::size_t choose(std::span<Operation* const> /*finished*/) override { throw CannotGoOn{}; }

  std::uint32_t fork() override {
    digests_.push_back(0);
    return static_cast<std::uint32_t>(digests_.size() - 1);
  }
  void join(std::uint32_t /*child*/) override {}
  void awaited(Operation& /*operation*/) override {}
  void dropped(Operation& /*operation*/) noexcept override {}

  const SingleRankRun* run_;
  std::size_t operations_ = 0;
  std::vector<std::uint64_t> digests_{0};  // by strand
  std::map<std::pair<Rank, unsigned>, std::deque<Word>> words_;
};

}  // namespace

std::optional<std::uint64_t> run_alone(const SingleRankRun& run) {
  const Specification specification{run.choice->algorithm().collective, run.what};

  SingleRankEndpoint endpoint{run};
  const detail::Call call{.endpoint = &endpoint,
                          .element = specification.element(),
                          .group = run.world,
                          .sampling = run.sampling};
  std::deque<detail::Buffer> buffers;
  const auto allocate = [&](const BufferLayout& layout) {
    return buffers.emplace_back(detail::Buffer{.count = layout.size}).whole();
  };
  try {
    Task task = specification.task(Channel{call, *run.world, run.rank}, *run.choice, allocate);
    task.start();
    if (!task.done()) return std::nullopt;
    return endpoint.digest();
  } catch (const CannotGoOn&) {
    return std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace tutti::verify
