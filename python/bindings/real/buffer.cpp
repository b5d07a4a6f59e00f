#include "python/bindings/real/buffer.hpp"

#include <fmt/core.h>

#include <bit>
#include <tuple>
#include <tutti/detail/merge.hpp>

#include "algorithms/base/text.hpp"

namespace tutti::python {
namespace {

// The names of a structure's fields stand between colons.
bool holds_objects(std::string_view format) {
  bool in_name = false;
  for (const char letter : format) {
    if (letter == ':') in_name = !in_name;
    if (letter == 'O' && !in_name) return true;
  }
  return false;
}

}  // namespace

Buffer::Buffer(py::handle object, Use use) {
  if (object.is_none()) return;
  bool is_contiguous = true;
  bool is_read_only = false;
  view_.reset(new Py_buffer{});
  if (PyObject_CheckBuffer(object.ptr()) != 0 &&
      PyObject_GetBuffer(object.ptr(), view_.get(), PyBUF_RECORDS_RO) == 0) {
    data_ = view_->buf;
    item_size_ = std::max<std::size_t>(view_->itemsize, 1);
    count_ = view_->len / item_size_;
    is_contiguous = PyBuffer_IsContiguous(view_.get(), 'C') != 0;
    is_read_only = view_->readonly != 0;
    read_format(view_->format != nullptr ? view_->format : "B");
  } else {
    PyErr_Clear();
    std::uintptr_t address = 0;
    std::string format;
    std::tie(address, count_, item_size_, format, is_contiguous, is_read_only) =
        py::module_::import("tutti._memory")
            .attr("describe")(object)
            .cast<std::tuple<std::uintptr_t, std::size_t, std::size_t, std::string, bool, bool>>();
    data_ = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
    owner_ = py::reinterpret_borrow<py::object>(object);
    read_format(format);
  }
  label_ = static_cast<std::uint32_t>(kind_);
  if (type_ == Type::custom) {
    const py::object name = py::module_::import("tutti._memory").attr("type_name")(object);
    label_ = static_cast<std::uint32_t>(detail::stable_hash(name.cast<std::string>()));
  }
  if (!is_contiguous) {
    throw InputError(
        "the array is not contiguous in C order; pass numpy.ascontiguousarray(array) or "
        "tensor.contiguous(), and copy any result back");
  }
  if (is_read_only && use == Use::write)
    throw InputError(
        "the result would go into a read-only buffer; pass a copy that can be written");
}

// The codes are those of Python's struct module, and E for bfloat16.
void Buffer::read_format(std::string_view format) {
  if (holds_objects(format))
    throw InputError(
        "an array of Python objects holds only their addresses; use a call that ends in _object");
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  if (format == "Ze" || format == "Zf" || format == "Zd") {
    kind_ = Kind::complex;
    format.remove_prefix(1);
  }
  const auto integer = [&](Type of_one_byte) {
    return static_cast<Type>(static_cast<int>(of_one_byte) + std::countr_zero(item_size_));
  };
  const char code = format.size() == 1 ? format.front() : 'x';
  if (code == '?') kind_ = Kind::boolean;
  type_ = Type::custom;
  if (code == 'f') type_ = Type::float32;
  if (code == 'd') type_ = Type::float64;
  if (code == 'e') type_ = Type::float16;
  if (code == 'E') type_ = Type::bfloat16;
  if (std::string_view{"bhilqn"}.find(code) != std::string_view::npos) type_ = integer(Type::int8);
  if (std::string_view{"?BHILQN"}.find(code) != std::string_view::npos)
    type_ = integer(Type::uint8);
}

Element Buffer::element(Op op) const {
  if (op == Op::none) {
    Element moved{.size = item_size_, .type = kind_ == Kind::complex ? Type::custom : type_};
    moved.label = label_;
    return moved;
  }
  const auto refuse = [&](std::string_view what) {
    throw InputError(fmt::format("{} does not apply to {}", name_of(op), what));
  };
  const bool adds = op == Op::sum || op == Op::average;
  if (op == Op::minloc || op == Op::maxloc) refuse("arrays of plain numbers");
  if (type_ == Type::custom)
    refuse("this type, or to numbers in another byte order than the processor's");
  if (kind_ == Kind::boolean && adds) refuse("booleans; use logical_or, or integers");
  if (kind_ == Kind::complex && !adds) refuse("complex numbers");
  Element element = element_of(type_, kind_ == Kind::boolean ? detail::op_on_bools(op) : op);
  element.label = label_;
  if ((reinterpret_cast<std::uintptr_t>(data_) & (element.size - 1)) != 0)
    refuse("an array that is not aligned");
  return element;
}

}  // namespace tutti::python
