// What both extension modules need of the interpreter: errors, the GIL and signals.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <unistd.h>

#include <tutti/error.hpp>

namespace tutti::python {

namespace py = pybind11;

inline unsigned long main_thread = 0;

inline bool is_main_thread() { return PyThread_get_thread_ident() == main_thread; }

inline bool is_finalizing() {
#if PY_VERSION_HEX >= 0x030d0000
  return Py_IsFinalizing() != 0;
#else
  return _Py_IsFinalizing() != 0;
#endif
}

/// Lets other Python threads run.
class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() {
    // Python would end a daemon thread here by unwinding its stack, which aborts the process.
    while (is_finalizing() && !is_main_thread()) pause();
    PyEval_RestoreThread(state_);
  }

  /// Runs Python's signal handlers. True if one has raised; its exception is then set.
  bool was_interrupted() const {
    if (!is_main_thread()) return false;
    PyEval_RestoreThread(state_);
    const bool raised = PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    return raised;
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

inline void throw_if_raised() {
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
}

template <class... More>
void raise(const char* name, const std::exception& error, const More&... more) {
  const py::object type = py::module_::import("tutti.errors").attr(name);
  const std::string_view text = error.what();
  const py::object message = py::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
  PyErr_SetObject(type.ptr(), type(message, more...).ptr());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
inline void set_python_error(std::exception_ptr thrown) {
  if (PyErr_Occurred() != nullptr) return;  // Ctrl-C came first, and caused it
  try {
    std::rethrow_exception(thrown);
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const CommunicationError& error) {
    raise("CommunicationError", error, error.lost_ranks());
  } catch (const std::exception& error) {
    raise("Error", error);
  }
}

inline void set_up_module() {
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  py::register_local_exception_translator(set_python_error);
}

}  // namespace tutti::python
