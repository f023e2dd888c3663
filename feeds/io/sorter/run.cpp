#include "feeds/io/sorter/run.hpp"

#include <algorithm>
#include <utility>

#include "feeds/io/sorter/spill_file.hpp"

namespace tapeline::feeds {

SegmentWriter::SegmentWriter(SortSpace& space, std::uint64_t size, Placement placement)
    : segment_{.size = size} {
  if (placement == Placement::memory_if_lent && space.try_borrow(size)) {
    segment_.loan = Loan(&space, GiveBack{size});
  }
  if (placement == Placement::memory || segment_.loan) {
    buffer_ = RecordBytes(size);
    return;
  }
  constexpr std::size_t stays_in_cache = std::size_t{256} << 10U;
  file_ = &space.spill_file();
  segment_.offset = file_->allocate(size);
  buffer_ = RecordBytes(std::min(space.working_memory() / 8, stays_in_cache));
}

void SegmentWriter::append_past_buffer(std::string_view bytes) {
  write({buffer_.data(), std::exchange(used_, 0)});
  if (bytes.size() > buffer_.size()) {
    write(bytes);
  } else {
    used_ = bytes.copy(buffer_.data(), bytes.size());
  }
}

void SegmentWriter::write(std::string_view bytes) {
  file_->write(segment_.offset + written_, bytes);
  written_ += bytes.size();
}

Segment SegmentWriter::finish() && {
  if (file_ == nullptr) {
    segment_.memory = std::move(buffer_);
  } else {
    write({buffer_.data(), used_});
  }
  return std::move(segment_);
}

RunCursor::RunCursor(Run run, const SpillFile& file, std::size_t buffer_size)
    : run_(std::move(run)), file_(&file) {
  if (run_.longest_on_disk > 0) {
    buffer_ = RecordBytes(std::max(buffer_size, run_.longest_on_disk));
  }
  refill();
}

void RunCursor::refill() {
  if (loaded_ == run_.segments[segment_].size) {
    next_ = end_ = nullptr;
    loaded_ = 0;
    run_.segments[segment_] = {};
    if (++segment_ == run_.segments.size()) {
      buffer_ = {};
      return;
    }
  }
  const Segment& segment = run_.segments[segment_];
  if (!segment.on_disk()) {
    next_ = segment.memory.data();
    end_ = next_ + segment.size;
    loaded_ = segment.size;
    return;
  }
  const std::size_t kept = left();
  if (kept > 0) {
    std::memmove(buffer_.data(), next_, kept);
  }
  const std::size_t size = std::min<std::uint64_t>(buffer_.size() - kept, segment.size - loaded_);
  file_->read(segment.offset + loaded_, {buffer_.data() + kept, size});
  loaded_ += size;
  next_ = buffer_.data();
  end_ = next_ + kept + size;
}

}  // namespace tapeline::feeds
