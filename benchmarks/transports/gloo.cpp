#include <gloo/allreduce.h>
#include <gloo/math.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/tcp/device.h>

#include "algorithms/base/text.hpp"
#include "benchmarks/transports/contestant.hpp"

namespace tutti::contest {

Contestant gloo_contestant(int rank, int size, const std::string& folder) {
  gloo::transport::tcp::attr place;
  place.iface = detail::variable("TUTTI_INTERFACE").value_or("lo");
  place.ai_family = AF_INET;
  auto device = gloo::transport::tcp::CreateDevice(place);
  gloo::rendezvous::FileStore store{folder};
  auto context = std::make_shared<gloo::rendezvous::Context>(rank, size);
  context->connectFullMesh(store, device);
  return {"Gloo", [context](const Work& work) {
            void (*const sum)(void*, const void*, const void*, std::size_t) = gloo::sum<float>;
            gloo::AllreduceOptions options{context};
            options.setOutput(work.data, work.count);
            options.setReduceFunction(sum);
            gloo::allreduce(options);
          }};
}

}  // namespace tutti::contest
