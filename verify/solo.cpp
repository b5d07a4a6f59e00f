#include "verify/solo.hpp"

#include <deque>
#include <numeric>

#include "algorithms/runtime/endpoint.hpp"
#include "verify/specification.hpp"
#include "verify/symbolic/digest.hpp"

namespace tutti::verify {
namespace {

struct CannotGoOn {};

class SoloEndpoint final : public detail::Endpoint, detail::Observer {
 public:
  using Operation = detail::Operation;

  explicit SoloEndpoint(const Solo& solo) : solo_(&solo) {
    observer = this;
    for (const ReceivedWord& each : solo.words) words_[{each.from, each.lane}].push_back(each.word);
  }

  std::uint64_t digest() const {
    return std::accumulate(digests_.begin(), digests_.end(), std::uint64_t{0});
  }

 private:
  void post(Operation& operation) override {
    if (++operations_ > solo_->max_operations) throw CannotGoOn{};
    digests_[strand] = with_operation(digests_[strand], operation);
    if (solo_->posted) solo_->posted(operation);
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

  const Solo* solo_;
  std::size_t operations_ = 0;
  std::vector<std::uint64_t> digests_{0};  // by strand
  std::map<std::pair<Rank, unsigned>, std::deque<Word>> words_;
};

}  // namespace

std::optional<std::uint64_t> run_alone(const Solo& solo) {
  const Specification specification{solo.choice->algorithm().collective, solo.what};
  const Role role = specification.role(solo.rank);
  SoloEndpoint endpoint{solo};
  const detail::Call call{.endpoint = &endpoint,
                          .element = specification.element(),
                          .group = solo.world,
                          .sampling = solo.sampling};
  detail::Buffer data{.count = role.data_size};
  detail::Buffer input{.count = role.input_size};
  try {
    Task task = specification.task(Channel{call, *solo.world, solo.rank}, *solo.choice,
                                   data.whole(), input.whole());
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
