#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "feeds/io/sorter/sort_key.hpp"
#include "feeds/io/sorter/sorter.hpp"
#include "feeds/io/sorter/stragglers.hpp"
#include "feeds/io/sorter/window_size.hpp"

namespace tapeline::feeds {

/// Sorts a nearly sorted input in one pass. The reader writes into the buffer that take() gives
/// spans of, and records that are in order are not touched in between.
///
/// Records are admitted in steps, whose ends depend only on their count and sizes. Stragglers are
/// merged in, and the least records let go, only at the end of a step: this is why batching cannot
/// change the outcome.
///
/// The buffer:  given | ready | chain | a gap for each straggler | not yet admitted | free
template <class Type>
class Window {
 public:
  using Record = Type::Record;
  using Batch = Sorter<Record>::Batch;

  Window(RecordReader<Record>& reader, Type& type, WindowSize size)
      : reader_(&reader), type_(&type), size_(size), stragglers_(type) {}
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    for (const std::span<const Record> records : contents()) {
      Type::release(records);
    }
  }

  /// Ends early, having given nothing, if it gives up.
  Batch take(std::size_t most) {
    while (ready_ == chain_) {
      if (ended_ || gave_up_) {
        return {{}, Flow::end};
      }
      if (unadmitted_ < end_) {
        admit();
      } else if (read() == Flow::wait) {
        return {{}, Flow::wait};
      }
    }
    const std::size_t first = ready_;
    ready_ += std::min(most, chain_ - first);
    return {part(first, ready_), Flow::data};
  }

  /// True if the first window was in such disorder that only sorting the whole input will do.
  [[nodiscard]] bool gave_up() const noexcept { return gave_up_; }
  /// All that was read and not given, with equal keys in the order they came.
  [[nodiscard]] std::array<std::span<const Record>, 3> contents() noexcept {
    return {part(ready_, gap_), stragglers_.records(), part(unadmitted_, end_)};
  }

 private:
  [[nodiscard]] std::span<Record> part(std::size_t begin, std::size_t end) noexcept {
    return std::span(buffer_).subspan(begin, end - begin);
  }
  [[nodiscard]] std::size_t held() const noexcept { return unadmitted_ - chain_; }

  // Never past the step's count of records, so only a step that its text ends leaves any over.
  Flow read() {
    const std::size_t wanted =
        std::min(size_.step_records() - step_records_, Sorter<Record>::most_read);
    if (buffer_.size() - end_ < wanted) {
      make_room(wanted);
    }
    const Read read = reader_->read(part(end_, end_ + wanted));
    end_ += read.size;
    if (read.flow == Flow::end) {
      merge_stragglers();
      chain_ = gap_;
      ended_ = true;
    }
    return read.flow;
  }

  void make_room(std::size_t wanted) {
    if (ready_ > 0) {
      std::ranges::copy(part(ready_, end_), buffer_.begin());
      for (std::size_t* const index : {&chain_, &gap_, &unadmitted_, &end_}) {
        *index -= ready_;
      }
      ready_ = 0;
    }
    const std::size_t size =
        std::max(end_ + wanted, std::min(2 * buffer_.size(), size_.buffer_records()));
    if (size > buffer_.size()) {
      buffer_.reserve(size);
      buffer_.resize(size);
    }
  }

  void admit() {
    if (!admit_all_in_order()) {
      admit_each();
    }
    if (step_records_ >= size_.step_records() || step_text_ >= size_.step_text()) {
      end_step();
    }
  }

  // The fast path: one pass with no branch. Long keys and stragglers are left to admit_each().
  bool admit_all_in_order() {
    if (!stragglers_.empty()) {
      return false;
    }
    const SortKey last = type_->key(buffer_[gap_ > chain_ ? gap_ - 1 : gap_]);
    std::int64_t previous = last.key;
    std::size_t obstacles = last.long_key.size();
    std::size_t text = 0;
    for (const Record& record : part(unadmitted_, end_)) {
      const SortKey key = type_->key(record);
      obstacles += key.long_key.size() + static_cast<std::size_t>(key.key < previous);
      text += Type::text_size(record);
      previous = key.key;
    }
    if (obstacles > 0 || step_text_ + text >= size_.step_text()) {
      return false;
    }
    step_records_ += end_ - unadmitted_;
    step_text_ += text;
    gap_ = unadmitted_ = end_;
    return true;
  }

  void admit_each() {
    for (; unadmitted_ < end_ && step_text_ < size_.step_text(); ++unadmitted_) {
      const Record& record = buffer_[unadmitted_];
      const SortKey key = type_->key(record);
      if (gap_ == chain_ || !(key < type_->key(buffer_[gap_ - 1]))) [[likely]] {
        buffer_[gap_++] = record;
      } else if (key < last_let_go_.get()) {
        throw Disorder(before_step_ + step_records_ + 1, Type::line(record));
      } else {
        stragglers_.add(record, part(chain_, gap_));
      }
      ++step_records_;
      step_text_ += Type::text_size(record);
    }
  }

  void end_step() {
    const bool overtaken = !stragglers_.empty();
    merge_stragglers();
    held_text_ += step_text_;
    let_go_of_excess();
    if (overtaken) {
      copy_out_long_lived();
    }
    before_step_ += step_records_;
    step_records_ = 0;
    step_text_ = 0;
  }

  void merge_stragglers() {
    if (!stragglers_.empty()) {
      deepest_ = std::max(deepest_, stragglers_.merge_into(part(chain_, unadmitted_)));
      gap_ = unadmitted_;
      size_.widen_for(deepest_);
    }
  }

  void let_go_of_excess() {
    std::size_t kept = gap_ - std::min(held(), size_.records());
    std::size_t text = held_text_;
    for (const Record& record : part(chain_, kept)) {
      text -= Type::text_size(record);
    }
    while (text > size_.text() && gap_ - kept > WindowSize::fewest_records) {
      text -= Type::text_size(buffer_[kept++]);
    }
    if (kept == chain_) {
      return;
    }
    const bool first_to_leave = held() == before_step_ + step_records_;
    if (first_to_leave && 4 * deepest_ > held()) {
      gave_up_ = true;
      return;
    }
    last_let_go_.keep(type_->key(buffer_[kept - 1]));
    chain_ = kept;
    held_text_ = text;
  }

  // A row that others keep overtaking would pin its whole block. Each time that a window's worth
  // has come, the rows that were here the time before are packed together. That takes in earlier
  // copies, which could pin blocks in the same way.
  void copy_out_long_lived() {
    if constexpr (Type::has_text) {
      records_since_sweep_ += step_records_;
      text_since_sweep_ += step_text_;
      if (records_since_sweep_ < size_.records() && text_since_sweep_ < size_.text()) {
        return;
      }
      const std::uint64_t old = newest_line_at_sweep_;
      for (Record& record : part(chain_, gap_)) {
        newest_line_at_sweep_ = std::max(newest_line_at_sweep_, record.line);
        if (record.line <= old) {
          type_->copy_out(record);
        }
      }
      records_since_sweep_ = 0;
      text_since_sweep_ = 0;
    }
  }

  RecordReader<Record>* reader_;
  Type* type_;
  WindowSize size_;

  std::vector<Record> buffer_;
  // Where each part of the buffer starts.
  std::size_t ready_ = 0;
  std::size_t chain_ = 0;
  std::size_t gap_ = 0;
  std::size_t unadmitted_ = 0;
  std::size_t end_ = 0;
  Stragglers<Type> stragglers_;
  KeptKey last_let_go_;

  std::uint64_t before_step_ = 0;  // Records admitted.
  std::size_t held_text_ = 0;      // Without this step's.
  std::size_t step_records_ = 0;
  std::size_t step_text_ = 0;
  std::size_t deepest_ = 0;
  bool ended_ = false;
  bool gave_up_ = false;

  std::size_t records_since_sweep_ = 0;
  std::size_t text_since_sweep_ = 0;
  std::uint64_t newest_line_at_sweep_ = 0;
};

}  // namespace tapeline::feeds
