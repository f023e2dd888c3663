#pragma once

// Arrow's structs inside the capsules that Python's dataframe libraries exchange.

#include <cerrno>
#include <string>
#include <utility>

#include <pybind11/pybind11.h>

#include "arrow_abi.hpp"
#include "gil.hpp"

namespace tapeline::python {

namespace py = pybind11;

template <class Struct>
inline constexpr const char* capsule_name = "arrow_array";
template <>
inline constexpr const char* capsule_name<ArrowSchema> = "arrow_schema";
template <>
inline constexpr const char* capsule_name<ArrowArrayStream> = "arrow_array_stream";

template <class Struct>
[[nodiscard]] Struct& inside(const py::handle& capsule) {
  void* const pointer = PyCapsule_GetPointer(capsule.ptr(), capsule_name<Struct>);
  if (pointer == nullptr) {
    throw py::error_already_set();
  }
  return *static_cast<Struct*>(pointer);
}

template <class Struct>
[[nodiscard]] py::capsule capsule_of(Struct value) {
  return py::capsule(new Struct(value), capsule_name<Struct>, [](PyObject* capsule) {
    release_and_delete(static_cast<Struct*>(PyCapsule_GetPointer(capsule, capsule_name<Struct>)));
  });
}

/// The ArrowArray of a pyarrow.RecordBatch.
[[nodiscard]] inline py::object array_capsule_of(const py::handle& batch) {
  return py::tuple(batch.attr("__arrow_c_array__")())[1];
}

/// A Python iterator of record batches as an ArrowArrayStream. Unlike pyarrow's own, it keeps
/// tracebacks out of its errors, and never seems to have ended after one.
class IteratorStream {
 public:
  [[nodiscard]] static py::capsule of(py::object schema, py::object batches) {
    return capsule_of(ArrowArrayStream{
        .get_schema =
            [](ArrowArrayStream* stream, ArrowSchema* out) {
              return self(stream).guarded([&](const IteratorStream& own) {
                *out = take(inside<ArrowSchema>(own.schema_.attr("__arrow_c_schema__")()));
              });
            },
        .get_next =
            [](ArrowArrayStream* stream, ArrowArray* out) {
              return self(stream).guarded([&](const IteratorStream& own) { *out = own.next(); });
            },
        .get_last_error = [](ArrowArrayStream* stream) { return self(stream).error_.c_str(); },
        .release =
            [](ArrowArrayStream* stream) {
              stream->release = nullptr;
              Visits::make([stream] {
                const py::error_scope pending;
                delete &self(stream);
              });
            },
        .private_data = new IteratorStream(std::move(schema), std::move(batches))});
  }

 private:
  IteratorStream(py::object schema, py::object batches) noexcept
      : schema_(std::move(schema)), batches_(std::move(batches)) {}

  static IteratorStream& self(ArrowArrayStream* stream) noexcept {
    return *static_cast<IteratorStream*>(stream->private_data);
  }

  [[nodiscard]] ArrowArray next() const {
    const auto batch = py::reinterpret_steal<py::object>(PyIter_Next(batches_.ptr()));
    if (PyErr_Occurred() != nullptr) {
      throw py::error_already_set();
    }
    return batch ? take(inside<ArrowArray>(array_capsule_of(batch))) : ArrowArray{};
  }

  int guarded(const auto& work) noexcept {
    const auto attempt = [&] {
      try {
        work(*this);
      } catch (const py::error_already_set& error) {
        error_ = py::str("{}: {}").format(error.type().attr("__name__"), error.value());
      } catch (const std::exception& error) {
        error_ = error.what();
      }
    };
    if (error_.empty() && !Visits::make(attempt)) {
      error_ = "Python is exiting.";
    }
    return error_.empty() ? 0 : EIO;
  }

  py::object schema_;
  py::object batches_;
  std::string error_;
};

}  // namespace tapeline::python
