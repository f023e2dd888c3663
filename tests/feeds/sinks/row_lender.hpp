#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "feeds/io/input/row.hpp"

namespace tapeline::feeds {

/// Makes rows that hold real shares, several to a block.
class RowLender {
 public:
  Row lend(std::string_view text, std::uint32_t input = 0, std::uint64_t line = 0) {
    if (lease_.capacity() - used_ <= text.size()) {
      lease_ = BlockLease(pool_, text.size() + 1);
      used_ = 0;
    }
    char* const place = lease_.data() + used_;
    used_ += text.copy(place, text.size());
    return {.bytes = place,
            .size = static_cast<std::uint32_t>(text.size()),
            .block = lease_.lend(),
            .line = line,
            .input = input};
  }

  /// True if every block can be leased again, with no need for a new one.
  [[nodiscard]] bool has_all_back() {
    lease_ = {};
    used_ = 0;
    const std::size_t made = pool_.size();
    std::vector<BlockLease> leases(made);
    for (BlockLease& lease : leases) {
      lease = BlockLease(pool_, 0);
    }
    return pool_.size() == made;
  }

 private:
  BlockPool pool_{256};
  BlockLease lease_;
  std::size_t used_ = 0;
};

}  // namespace tapeline::feeds
