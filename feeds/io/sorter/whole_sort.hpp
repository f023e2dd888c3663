#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "feeds/io/sorter/external_sort.hpp"
#include "feeds/io/sorter/sorter.hpp"

namespace tapeline::feeds {

/// Reads a whole input into an ExternalSort, and then gives it back in order.
template <class Type>
class WholeSort {
 public:
  using Record = Type::Record;
  using Batch = Sorter<Record>::Batch;

  WholeSort(RecordReader<Record>& reader, Type& type, SortSpace& space)
      : reader_(&reader),
        type_(&type),
        space_(&space),
        sort_(space),
        batch_(std::clamp<std::size_t>(space.working_memory() / 16 / sizeof(Record), 16, 256)) {}

  /// Copies records that come before the reader's next. The caller keeps their shares.
  void store(std::span<const Record> records) {
    for (const Record& record : records) {
      type_->store(record, sort_.append(type_->header(record)));
    }
    space_->count_stored(records.size());
  }

  Batch take(std::size_t most) {
    while (!merger_) {
      const Read read = reader_->read(batch_);
      if (read.flow == Flow::wait) {
        return {{}, Flow::wait};
      }
      if (read.flow == Flow::end) {
        merger_.emplace(std::move(sort_).finish());
      } else {
        store_and_release(std::span(batch_).first(read.size));
      }
    }
    const std::size_t count = load(std::span(batch_).first(std::min(most, batch_.size())));
    space_->count_given(count);
    return {std::span(batch_).first(count), count > 0 ? Flow::data : Flow::end};
  }

 private:
  void store_and_release(std::span<const Record> records) {
    try {
      store(records);
    } catch (...) {
      Type::release(records);
      throw;
    }
    Type::release(records);
  }

  std::size_t load(std::span<Record> records) {
    const std::size_t most_text = space_->working_memory() / 8;
    std::size_t count = 0;
    try {
      for (std::size_t text = 0; count < records.size() && text < most_text; ++count) {
        const std::optional<StoredRecord> stored = merger_->next();
        if (!stored) {
          break;
        }
        type_->load(*stored, records[count]);
        text += Type::text_size(records[count]);
      }
    } catch (...) {
      Type::release(records.first(count));
      throw;
    }
    return count;
  }

  RecordReader<Record>* reader_;
  Type* type_;
  SortSpace* space_;
  ExternalSort sort_;
  std::optional<RunMerger> merger_;
  std::vector<Record> batch_;
};

}  // namespace tapeline::feeds
