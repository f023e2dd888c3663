#include "feeds/io/bytes/byte_window.hpp"

#include <algorithm>

namespace tapeline::feeds {

Flow ByteWindow::extend() {
  if (ended_) {
    return Flow::end;
  }
  // A pipe's short reads share a block, or a slow feed would hold one for every row.
  if (room() <= pool_->block_size() / 8) {
    const std::string_view tail = bytes();
    BlockLease next(*pool_, 2 * tail.size());
    begin_ = next.data();
    end_ = std::ranges::copy(tail, begin_).out;
    lease_ = std::move(next);
  }
  const Read got = stream_->read({end_, room()});
  end_ += got.size;
  ended_ = got.flow == Flow::end;
  return got.flow;
}

}  // namespace tapeline::feeds
