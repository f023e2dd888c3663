#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <vector>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::market {

/// The sequence numbers that a stream lost on both lines. A long and lossy run has any number of
/// ranges, so all but the latest wait in a file with no name.
class LostRanges {
 public:
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  /// Numbers must rise.
  void add(std::uint64_t sequence) {
    ++messages_;
    if (!latest_.empty() && latest_.back().last + 1 == sequence) {
      latest_.back().last = sequence;
      return;
    }
    if (latest_.size() == most_in_memory) {
      spill();
    }
    latest_.push_back({sequence, sequence});
  }

  [[nodiscard]] std::uint64_t messages() const noexcept { return messages_; }
  /// 0 if there is none.
  [[nodiscard]] std::uint64_t last() const noexcept {
    return latest_.empty() ? 0 : latest_.back().last;
  }

  /// In order. Nothing may be added afterwards.
  void for_each(const auto& visit) const {
    require(!spill_ || std::fseek(spill_.get(), 0, SEEK_SET) == 0);
    for (std::uint64_t index = 0; index < spilled_; ++index) {
      Range range;
      require(std::fread(&range, sizeof range, 1, spill_.get()) == 1);
      visit(range);
    }
    for (const Range& range : latest_) {
      visit(range);
    }
  }

 private:
  static constexpr std::size_t most_in_memory = 256;

  struct Close {
    void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
  };

  static void require(bool succeeded) {
    if (!succeeded) {
      throw feeds::file_error(P_tmpdir, "keep the list of lost messages", errno);
    }
  }

  void spill() {
    if (!spill_) {
      spill_.reset(std::tmpfile());
    }
    require(spill_ && std::fwrite(latest_.data(), sizeof(Range), latest_.size(), spill_.get()) ==
                          latest_.size());
    spilled_ += latest_.size();
    latest_.clear();
  }

  std::vector<Range> latest_;
  std::unique_ptr<std::FILE, Close> spill_;
  std::uint64_t spilled_ = 0;
  std::uint64_t messages_ = 0;
};

}  // namespace tapeline::market
