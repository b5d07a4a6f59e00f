#include "sim/predict/algorithm_request.hpp"

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/operators/average.hpp"
#include "algorithms/selection/tuned_selector.hpp"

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
    throw_if_refused(topology::nccl_refusal(cluster, shape.collective, request));
    std::vector<topology::RankLocation> locations;
    for (Rank rank = 0; rank < shape.ranks(); ++rank)
      locations.push_back(placement.locations[shape.group->job_rank(rank)]);
    topology::NcclPlan plan =
        topology::plan_nccl(cluster, locations, shape.collective, shape.size(), request);
    return {.choice = std::move(plan.choice),
            .costs = {cluster.topology(), plan.costs},
            .reason = "the least latency + bytes / bandwidth, by NCCL's constants",
            .protocol = topology::nccl_protocols[plan.protocol]};
  }

  const Cluster& cluster;
  const topology::Placement& placement;
  const Shape& shape;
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
  ResolvedCall call = std::visit(RequestResolver{cluster, placement, shape, tuning}, request);
  throw_if_refused(call.choice.refusal(shape));
  call.count = shape.count;
  call.element = element;
  call.root = shape.root;
  if (const auto cost = call.choice.algorithm().cost) call.stated = cost(shape, call.choice);
  return call;
}

}  // namespace tutti::sim
