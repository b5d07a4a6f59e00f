// An MPI operator on an MPI datatype, as one of tutti's elements.
#pragma once

#include <tutti/basic_communicator.hpp>

#include "real/preload/datatype.hpp"

namespace tutti::preload {

class Reduction {
 public:
  /// All ranks make it together: with a user's operator they compare their datatypes.
  Reduction(const BasicCommunicator& ranks, MPI_Datatype type, MPI_Op op);
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;

  /// The same on all ranks. If false, the call is for the MPI library.
  bool is_supported() const { return element_.kernel != nullptr; }
  const Datatype& type() const { return type_; }
  /// It works on the bytes that Bytewise gives, and points to this object.
  const Element& element() const { return element_; }

 private:
  static void combine(void* out, const void* left, const void* right, std::size_t count,
                      const void* self);
  void combine_batch(std::byte* out, const std::byte* left, const std::byte* right,
                     std::size_t count) const;

  Datatype type_;
  MPI_Op op_;
  Element element_;
};

}  // namespace tutti::preload
