#include "feeds/io/bytes/byte_window.hpp"

#include <algorithm>

namespace tapeline::feeds {

Flow ByteWindow::extend(std::size_t most) {
  if (ended_) {
    return Flow::end;
  }
  // A pipe's short reads share a block, or a slow feed would hold one for every row.
  if (room() <= pool_->block_size() / 8) {
    const std::string_view tail = bytes();
    BlockLease next(*pool_, std::max(2 * tail.size(), least_block_));
    begin_ = next.data();
    end_ = std::ranges::copy(tail, begin_).out;
    lease_ = std::move(next);
  }
  const Read got = stream_->read({end_, std::min(room(), most)});
  end_ += got.size;
  ended_ = got.flow == Flow::end;
  return got.flow;
}

bool ByteWindow::seek(std::uint64_t offset) noexcept {
  if (!stream_->seek(offset)) {
    return false;
  }
  begin_ = end_;
  ended_ = false;
  return true;
}

void ByteWindow::free_blocks() noexcept {
  lease_ = {};
  begin_ = end_ = nullptr;
  pool_->free_blocks();
}

}  // namespace tapeline::feeds
