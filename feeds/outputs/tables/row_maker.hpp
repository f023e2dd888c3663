#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/bytes/block_pool.hpp"
#include "feeds/io/input/row.hpp"

namespace tapeline::feeds {

/// Copies text into blocks of its own, for Rows to view.
class RowMaker {
 public:
  [[nodiscard]] Row row_of(std::string_view text, std::int64_t key = 0) {
    if (lease_.capacity() - used_ <= text.size()) {
      lease_ = BlockLease(pool_, text.size() + 1);
      used_ = 0;
    }
    char* const bytes = lease_.data() + used_;
    used_ += text.copy(bytes, text.size());
    return {.key = key,
            .bytes = bytes,
            .size = static_cast<std::uint32_t>(text.size()),
            .block = lease_.lend()};
  }

 private:
  BlockPool pool_;
  BlockLease lease_;
  std::size_t used_ = 0;
};

}  // namespace tapeline::feeds
