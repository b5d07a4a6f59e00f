#include "algorithms/selection/tuned_selector.hpp"

#include <fmt/core.h>

#include "algorithms/selection/selector.hpp"

namespace tutti::selection {
namespace {

class TunedSelector final : public detail::Selector {
 public:
  explicit TunedSelector(std::shared_ptr<const Tuning> tuning) : tuning_(std::move(tuning)) {}

  Selection select(const Shape& shape) const override {
    return selection::select(shape, tuning_.get());
  }
  Selection select_for_partitions(Shape shape) const override {
    return selection::select_for_partitions(shape);
  }

 private:
  std::shared_ptr<const Tuning> tuning_;
};

}  // namespace

Selection select(const Shape& shape, const Tuning* tuning) {
  if (tuning == nullptr) return select_algorithm(shape);
  auto [choice, reason] = tuning->find(shape);
  if (choice != nullptr) return {*choice, std::move(reason)};
  Selection selection = select_algorithm(shape);
  selection.reason += fmt::format(" ({})", reason);
  return selection;
}

std::shared_ptr<const detail::Selector> selector_with(std::shared_ptr<const Tuning> tuning) {
  return std::make_shared<const TunedSelector>(std::move(tuning));
}

}  // namespace tutti::selection
