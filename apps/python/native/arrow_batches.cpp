#include "arrow_batches.hpp"

#include <memory>
#include <span>
#include <vector>

namespace tapeline::python {
namespace {

std::size_t count_of(std::int64_t count) noexcept { return static_cast<std::size_t>(count); }

Column import_column(const ColumnType& type, const ArrowArray& array, const ArrowArray& batch) {
  const std::span buffers(array.buffers, count_of(array.n_buffers));
  if (buffers.size() < (type.storage >= Storage::text ? 3U : 2U)) {
    throw TableError("a column of " + type.name + " is not laid out as one.");
  }
  Column column{buffers[1],
                array.null_count == 0 ? nullptr : static_cast<const std::uint8_t*>(buffers[0]),
                count_of(array.offset + batch.offset)};
  const auto add_text = [&column](const void* text, std::int64_t size) {
    column.text.emplace_back(static_cast<const char*>(text), count_of(size));
  };
  if (const std::size_t end = count_of(batch.length); type.storage == Storage::text && end > 0) {
    add_text(buffers[2],
             type.width == 4 ? column.value<std::int32_t>(end) : column.value<std::int64_t>(end));
  } else if (type.storage == Storage::text_views) {
    // The last buffer holds the sizes of those between it and the views.
    for (std::size_t index = 2; index + 1 < buffers.size(); ++index) {
      add_text(buffers[index], static_cast<const std::int64_t*>(buffers.back())[index - 2]);
    }
  }
  return column;
}

/// What an exported array points into. A consumer may move a child out, so each has its own.
struct Exported {
  Exported() = default;
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    for (ArrowArray* const child : children) {
      release_and_delete(child);
    }
  }

  std::shared_ptr<const void> owner;
  std::vector<const void*> buffers;
  std::vector<std::int64_t> text_sizes;
  std::vector<ArrowArray*> children;
};

ArrowArray array_of(std::unique_ptr<Exported> parts, std::size_t rows, std::size_t first) {
  return {.length = static_cast<std::int64_t>(rows),
          .null_count = parts->buffers.front() == nullptr ? 0 : -1,
          .offset = static_cast<std::int64_t>(first),
          .n_buffers = std::ssize(parts->buffers),
          .n_children = std::ssize(parts->children),
          .buffers = parts->buffers.data(),
          .children = parts->children.data(),
          .dictionary = nullptr,
          .release =
              [](ArrowArray* array) {
                delete static_cast<Exported*>(array->private_data);
                array->release = nullptr;
              },
          .private_data = parts.release()};
}

ArrowArray export_column(const ColumnType& type, const Column& column, std::size_t rows) {
  auto parts = std::make_unique<Exported>();
  parts->owner = column.owner;
  parts->buffers = {column.validity, column.values};
  for (const std::string_view text : column.text) {
    parts->buffers.push_back(text.data());
    parts->text_sizes.push_back(std::ssize(text));
  }
  if (type.storage == Storage::text_views) {
    parts->text_sizes.push_back(0);  // So that it has an address.
    parts->buffers.push_back(parts->text_sizes.data());
  }
  return array_of(std::move(parts), rows, column.first);
}

}  // namespace

RowBatch import_batch(const Schema& schema, ArrowArray& array) {
  const std::shared_ptr<ArrowArray> owned(new ArrowArray(take(array)),
                                          release_and_delete<ArrowArray>);
  if (count_of(owned->n_children) != schema.size()) {
    throw TableError("a batch does not have its table's columns.");
  }
  RowBatch batch{count_of(owned->length)};
  for (std::size_t index = 0; index < schema.size(); ++index) {
    batch.columns.push_back(import_column(schema[index].type, *owned->children[index], *owned));
    batch.columns.back().owner = owned;
  }
  return batch;
}

ArrowArray export_batch(const Schema& schema, const RowBatch& batch) {
  auto parts = std::make_unique<Exported>();
  parts->buffers = {nullptr};
  parts->children.reserve(schema.size());
  for (std::size_t index = 0; index < schema.size(); ++index) {
    parts->children.push_back(
        new ArrowArray(export_column(schema[index].type, batch.columns[index], batch.rows)));
  }
  return array_of(std::move(parts), batch.rows, 0);
}

}  // namespace tapeline::python
