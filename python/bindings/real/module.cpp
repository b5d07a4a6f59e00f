// tutti._real: real jobs. tutti/_real.pyi describes it.
#include <tutti/tutti.hpp>

#include "algorithms/runtime/context.hpp"
#include "python/bindings/real/world.hpp"

namespace tutti::python {
namespace {

using namespace py::literals;
using Class = py::class_<World>;
using OptionalCounts = std::optional<Counts>;

Op op_named(std::string_view name) {
  // Parsing takes as long as a tiny call. The GIL guards this.
  static std::pair<std::string, Op> last{"sum", Op::sum};
  if (name != last.first) last = {std::string{name}, parse_op(name)};
  return last.second;
}

/// Adds `name` and its non-blocking form. `describe` makes the call from their arguments.
template <class... Parameters, class... Names>
void add_collective(Class& world, const std::string& name,
                    CollectiveCall (*describe)(Parameters...), const Names&... names) {
  for (const bool blocks : {true, false}) {
    const auto method = [describe, blocks](const World& self, Parameters... arguments,
                                           std::string_view algorithm, bool reproducible) {
      CollectiveCall call = describe(std::move(arguments)...);
      call.options = {algorithm, reproducible};
      return self.call(std::move(call), blocks);
    };
    world.def((blocks ? name : "i" + name).c_str(), method, names..., py::kw_only(),
              "algorithm"_a = "auto", "reproducible"_a = false);
  }
}

/// In place unless there is an `out`.
CollectiveCall on_data(Collective collective, py::handle data, py::handle out, Op op,
                       Rank root = 0) {
  if (out.is_none()) return {collective, Py_None, data, true, op, root};
  return {collective, data, out, false, op, root};
}

template <Collective collective>
CollectiveCall reduction(py::handle data, std::string_view op, py::handle out) {
  return on_data(collective, data, out, op_named(op));
}

CollectiveCall reduce(py::handle data, std::string_view op, Rank root, py::handle out) {
  return on_data(Collective::reduce, data, out, op_named(op), root);
}

Counts or_empty(OptionalCounts counts) { return std::move(counts).value_or(Counts{}); }

CollectiveCall reduce_scatter(py::handle data, py::handle out, std::string_view op,
                              OptionalCounts counts) {
  return {.collective = Collective::reduce_scatter,
          .input = data,
          .output = out,
          .op = op_named(op),
          .input_counts = or_empty(std::move(counts))};
}

CollectiveCall broadcast(py::handle data, Rank root) {
  return on_data(Collective::broadcast, data, Py_None, Op::none, root);
}

CollectiveCall allgather(py::handle data, py::handle out, OptionalCounts counts) {
  return {.collective = Collective::allgather,
          .input = data,
          .output = out,
          .in_place = data.is_none(),
          .output_counts = or_empty(std::move(counts))};
}

CollectiveCall gather(py::handle data, py::handle out, Rank root, OptionalCounts counts) {
  return {.collective = Collective::gather,
          .input = data,
          .output = out,
          .root = root,
          .output_counts = or_empty(std::move(counts))};
}

CollectiveCall scatter(py::handle data, py::handle out, Rank root, OptionalCounts counts) {
  return {.collective = Collective::scatter,
          .input = data,
          .output = out,
          .root = root,
          .input_counts = or_empty(std::move(counts))};
}

CollectiveCall alltoall(py::handle data, py::handle out, OptionalCounts counts,
                        OptionalCounts out_counts) {
  CollectiveCall call = on_data(Collective::alltoall, data, out, Op::none);
  if (call.in_place && out_counts) throw InputError("alltoall: out_counts needs out");
  (call.in_place ? call.output_counts : call.input_counts) = or_empty(std::move(counts));
  if (out_counts) call.output_counts = std::move(*out_counts);
  return call;
}

CollectiveCall barrier() { return {.in_place = true}; }

void add_collectives(Class& world) {
  const auto op = "op"_a = "sum";
  const auto root = "root"_a = 0;
  const auto out = "out"_a = py::none();
  const auto counts = "counts"_a = py::none();
  add_collective(world, "allreduce", reduction<Collective::allreduce>, "data"_a, op, out);
  add_collective(world, "scan", reduction<Collective::scan>, "data"_a, op, out);
  add_collective(world, "exscan", reduction<Collective::exscan>, "data"_a, op, out);
  add_collective(world, "reduce", reduce, "data"_a, op, root, out);
  add_collective(world, "reduce_scatter", reduce_scatter, "data"_a, "out"_a, op, counts);
  add_collective(world, "broadcast", broadcast, "data"_a, root);
  add_collective(world, "allgather", allgather, "data"_a, "out"_a, counts);
  add_collective(world, "gather", gather, "data"_a, "out"_a, root, counts);
  add_collective(world, "scatter", scatter, "data"_a, "out"_a, root, counts);
  add_collective(world, "alltoall", alltoall, "data"_a, out, counts, "out_counts"_a = py::none());
  add_collective(world, "barrier", barrier);
}

PyObject* general_allreduce = nullptr;

// pybind11's dispatch takes a third of a tiny call, and more with a keyword. So the commonest
// calls, `allreduce(data)` and `allreduce(data, op)`, bypass it.
PyObject* quick_allreduce(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                          PyObject* keywords) {
  const bool names_op = count == 1 && keywords != nullptr && PyTuple_Size(keywords) == 1 &&
                        PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, 0), "op") == 0;
  const bool has_op =
      (names_op || (count == 2 && keywords == nullptr)) && PyUnicode_Check(arguments[1]);
  try {
    if (!has_op && (count != 1 || keywords != nullptr)) {
      const auto bound = py::reinterpret_steal<py::object>(PyMethod_New(general_allreduce, self));
      return bound ? PyObject_Vectorcall(bound.ptr(), arguments, count, keywords) : nullptr;
    }
    const Op op = has_op ? op_named(py::handle{arguments[1]}.cast<std::string_view>()) : Op::sum;
    const World& world = py::handle{self}.cast<const World&>();
    return world.call(on_data(Collective::allreduce, arguments[0], Py_None, op), /*blocks=*/true)
        .release()
        .ptr();
  } catch (...) {
    set_python_error(std::current_exception());
    return nullptr;
  }
}

void add_quick_allreduce(Class& world) {
  static PyMethodDef method{
      "allreduce", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(quick_allreduce)),
      METH_FASTCALL | METH_KEYWORDS,
      "allreduce($self, data, op='sum', out=None, *, algorithm='auto', "
      "reproducible=False)\n--\n\n"};
  general_allreduce = py::object{world.attr("allreduce")}.release().ptr();
  world.attr("allreduce") = py::reinterpret_steal<py::object>(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(world.ptr()), &method));
}

void add_messages(Class& world) {
  using enum RawMessage::Direction;
  for (const bool blocks : {true, false}) {
    world.def(
        blocks ? "send" : "isend",
        [blocks](const World& self, py::handle data, Rank to, int tag) {
          return self.transfer(send, data, to, tag, blocks);
        },
        "data"_a, "to"_a, "tag"_a = 0);
    world.def(
        blocks ? "recv" : "irecv",
        [blocks](const World& self, py::handle data, Rank from, int tag) {
          return self.transfer(recv, data, from, tag, blocks);
        },
        "data"_a, "source"_a, "tag"_a = 0);
  }
  world.def("_irecv_at_most", [](const World& self, py::handle data, Rank from, int tag) {
    return self.transfer(recv, data, from, tag, /*blocks=*/false, /*may_be_shorter=*/true);
  });
  world.def("sendrecv", &World::sendrecv, "data"_a, "to"_a, "out"_a, "source"_a, "tag"_a = 0);
}

/// Runs `work` on the communicator without the GIL.
template <class Work>
auto released(const World& self, const Work& work) {
  const Communicator communicator = self.get();
  return interruptibly([&] { return work(communicator); });
}

/// Calls a method that returns a new communicator.
template <auto method, class... Arguments>
std::unique_ptr<World> derived(const World& self, Arguments... arguments) {
  return std::make_unique<World>(
      released(self, [&](const Communicator& all) { return (all.*method)(arguments...); }));
}

void with_session(const World& self, const std::function<void(detail::Session&)>& work) {
  released(self, [&](const Communicator& all) {
    detail::Session& session = all.context()->session();
    const detail::Turn turn{session};
    work(session);
  });
}

void add_other_methods(Class& world) {
  world.def(py::init<const World&>())
      .def_property_readonly("rank", [](const World& self) { return self.get().rank(); })
      .def_property_readonly("size", [](const World& self) { return self.get().size(); })
      .def("close", &World::close)
      .def(
          "log", [](const World& self, std::string_view line) { self.get().log(line); }, "line"_a)
      .def(
          "abort",
          [](const World& self, int status, std::string_view reason) {
            self.get().abort(status, reason);
          },
          "status"_a, "reason"_a = "")
      .def("_split_by_host", derived<&Communicator::split_by_host>)
      .def("_split_across_hosts", derived<&Communicator::split_across_hosts>)
      .def("_shrink", derived<&Communicator::shrink>)
      .def("_split", derived<&Communicator::split, int, int>)
      .def("_fail",
           [](const World& self, const std::string& reason) {
             with_session(self, [&](detail::Session& session) { session.fail_with(reason); });
           })
      .def("_leave",
           [](const World& self) {
             with_session(self, [](detail::Session& session) { session.endpoint().leave(); });
           })
      .def("_find_sender", [](const World& self, int tag) {
        return released(self,
                        [&](const Communicator& all) { return all.context()->find_sender(tag); });
      });
}

std::unique_ptr<World> connect_with(const py::dict& given) {
  ConnectOptions options;
  const auto read = [&]<class T>(const char* name, std::optional<T>& into) {
    into = given[name].cast<std::optional<T>>();
  };
  std::optional<double> timeout;
  read("rank", options.rank);
  read("size", options.size);
  read("rendezvous", options.rendezvous);
  read("job", options.job);
  read("token", options.token);
  read("transport", options.transport);
  read("interface", options.interface);
  read("location", options.location);
  read("timeout", timeout);
  read("strict", options.strict);
  read("progress", options.progress);
  read("encrypt", options.encrypt);
  if (timeout) options.timeout = Seconds{*timeout};
  return std::make_unique<World>(interruptibly([&] { return connect(options); }));
}

}  // namespace

PYBIND11_MODULE(_real, module) {
  set_up_module();
  module.attr("version") = TUTTI_VERSION;
  py::module_::import("atexit").attr("register")(py::cpp_function{note_how_the_program_ends});
  py::class_<HeldCall>(module, "Pending")
      .def("test", &HeldCall::test)
      .def("wait", &HeldCall::wait, "timeout"_a = py::none())
      .def("cancel", &HeldCall::cancel);
  Class world{module, "Communicator"};
  add_collectives(world);
  add_quick_allreduce(world);
  add_messages(world);
  add_other_methods(world);
  module.def("connect", connect_with);
}

}  // namespace tutti::python
