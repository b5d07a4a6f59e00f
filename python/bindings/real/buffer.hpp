// A Python object's memory, held for a call.
#pragma once

#include <memory>
#include <tutti/element.hpp>

#include "python/bindings/common/interpreter.hpp"

namespace tutti::python {

/// Construct and destroy a Buffer only while holding the GIL.
class Buffer {
 public:
  enum class Use : std::uint8_t { read, write };

  /// None holds nothing. Throws TypeError for what has no memory to lend, and InputError for memory
  /// that could be used only through a copy.
  Buffer(py::handle object, Use use);
  Buffer() = default;

  bool is_none() const { return !owner_ && !view_; }
  void* data() const { return data_; }
  std::size_t count() const { return count_; }
  bool has_type_of(const Buffer& other) const {
    return type_ == other.type_ && label_ == other.label_ && item_size_ == other.item_size_;
  }

  /// Throws InputError if the operator does not apply. A complex number is reduced as two elements.
  Element element(Op op) const;
  std::size_t elements_per_item(Op op) const {
    return kind_ == Kind::complex && op != Op::none ? 2 : 1;
  }

 private:
  enum class Kind : std::uint8_t { plain, boolean, complex };

  struct Release {
    void operator()(Py_buffer* view) const {
      PyBuffer_Release(view);
      delete view;
    }
  };

  void read_format(std::string_view format);

  std::unique_ptr<Py_buffer, Release> view_;
  py::object owner_;
  void* data_ = nullptr;
  std::size_t count_ = 0;
  std::size_t item_size_ = 1;
  Type type_ = Type::uint8;
  Kind kind_ = Kind::plain;
  std::uint32_t label_ = 0;  ///< as in Element
};

}  // namespace tutti::python
