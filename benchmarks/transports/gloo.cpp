#include <gloo/allreduce.h>
#include <gloo/math.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/tcp/device.h>

#include "benchmarks/transports/contestant.hpp"

namespace tutti::contest {

Contestant gloo_contestant(int rank, int size, const std::string& folder) {
  auto device = gloo::transport::tcp::CreateDevice("127.0.0.1");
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
