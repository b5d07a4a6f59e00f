#include "sim/predict/algorithm_request.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/operators/average.hpp"
#include "algorithms/selection/network.hpp"
#include "algorithms/selection/tuned_selector.hpp"
#include "sim/model/wiring.hpp"

namespace tutti::sim {
namespace {

void throw_if_refused(const std::string& refusal) {
  if (!refusal.empty()) throw Refusal(refusal);
}

struct RequestResolver {
  ResolvedCall operator()(const Choice& choice) const {
    return {choice, topology::CostModel{cluster.topology()}};
  }

  ResolvedCall operator()(AutoRequest /*request*/) const {
    const Selection chosen = selection::select(shape, tuning);
    ResolvedCall call = (*this)(chosen.choice);
    call.reason = chosen.reason;
    return call;
  }

  ResolvedCall operator()(const topology::NcclRequest& request) const {
    std::vector<topology::RankLocation> locations;
    for (Rank rank = 0; rank < shape.ranks(); ++rank)
      locations.push_back(placement.locations[shape.group->job_rank(rank)]);
    const topology::nccl::Call call{shape.collective, shape.size(), element};
    throw_if_refused(topology::nccl_refusal(cluster, locations, call, request));
    const auto& network = shape.group->network();
    const bool is_uneven = network ? network->is_uneven() : topology::is_uneven(cluster.topology());
    topology::NcclPlan plan = topology::plan_nccl(cluster, is_uneven, locations, call, request);
    const std::string reason =
        call.is_transfer()
            ? "NCCL makes this call of plain sends and receives"
            : fmt::format("{} has the least latency + bytes / bandwidth, by NCCL's constants",
                          topology::nccl::scheme_names[plan.method.scheme]);
    return {.choice = std::move(plan.choice),
            .costs = {cluster.topology(), plan.costs},
            .reason = reason,
            .protocol = topology::nccl::protocol_names[plan.method.protocol]};
  }

  const Cluster& cluster;
  const topology::Placement& placement;
  const Shape& shape;
  const Element& element;
  const selection::Tuning* tuning;
};

}  // namespace

AlgorithmRequest parse_algorithm(Collective collective, std::string_view text) {
  if (detail::to_lower(text) == "auto") return AutoRequest{};
  if (const auto nccl = topology::NcclRequest::parse(text)) return *nccl;
  return Choice{collective, text};
}

std::string text_of(const AlgorithmRequest& request) {
  if (const auto* choice = std::get_if<Choice>(&request)) return choice->text();
  const auto* nccl = std::get_if<topology::NcclRequest>(&request);
  return nccl != nullptr ? nccl->text() : "auto";
}

ResolvedCall resolve(const AlgorithmRequest& request, const Cluster& cluster,
                     const topology::Placement& placement, Shape shape, Element element,
                     const selection::Tuning* tuning) {
  // tutti sends wider sums for an average, but NCCL sends the elements' own type.
  if (detail::is_average(element) && !std::holds_alternative<topology::NcclRequest>(request)) {
    element = detail::sum_element_of(element);
    shape.element_size = {element.size};
  }
  ResolvedCall call =
      std::visit(RequestResolver{cluster, placement, shape, element, tuning}, request);
  throw_if_refused(call.choice.refusal(shape));
  call.count = shape.count;
  call.element = element;
  call.root = shape.root;
  if (const auto cost = call.choice.algorithm().cost) call.stated = cost(shape, call.choice);
  return call;
}

}  // namespace tutti::sim
