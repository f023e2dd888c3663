#include "feeds/io/sorter/spool.hpp"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/sorter/sort_space.hpp"
#include "feeds/io/sorter/spill_file.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_in_memory = std::size_t{4} << 20U;
constexpr std::size_t largest_page = std::size_t{256} << 10U;

class Spool final : public Sorter<Trade> {
 public:
  Spool(std::unique_ptr<Sorter<Trade>> sorter, SortSpace& space)
      : sorter_(std::move(sorter)),
        file_(&space.spill_file()),
        room_(std::min(most_in_memory, space.working_memory()) / sizeof(Trade)),
        page_size_(std::clamp<std::size_t>(room_ / 4, 1, largest_page / sizeof(Trade))) {}

  /// A sorter of the whole input has read it all by its first trade, so it needs no spool.
  [[nodiscard]] bool fill() {
    std::vector<Trade> page;
    for (Flow flow = Flow::data; flow != Flow::end && !sorter_->sorts_whole();) {
      const Batch batch = sorter_->take(page_size_ - page.size());
      flow = batch.flow;
      page.insert(page.end(), batch.records.begin(), batch.records.end());
      if (page.size() == page_size_ && !store(page)) {
        return false;
      }
    }
    pages_.push_back({.trades = std::move(page)});
    return true;
  }

  Batch take(std::size_t most) override {
    while (unread_.empty()) {
      if (pages_.empty()) {
        return sorter_->take(most);
      }
      load(pages_.front());
      pages_.pop_front();
    }
    const std::span<const Trade> trades = unread_.first(std::min(most, unread_.size()));
    unread_ = unread_.subspan(trades.size());
    return {trades};
  }

  [[nodiscard]] bool sorts_whole() const noexcept override { return sorter_->sorts_whole(); }

 private:
  /// Its trades are in memory, or it is full and on disk.
  struct Page {
    std::vector<Trade> trades{};
    std::uint64_t offset = 0;
    bool is_on_disk = false;
  };

  [[nodiscard]] static std::span<char> bytes_of(std::span<Trade> trades) noexcept {
    return {reinterpret_cast<char*>(trades.data()), trades.size_bytes()};
  }

  [[nodiscard]] bool store(std::vector<Trade>& page) {
    if (room_ >= page.size()) {
      room_ -= page.size();
      pages_.push_back({.trades = page});
    } else {
      try {
        const std::span<char> bytes = bytes_of(page);
        pages_.push_back({.offset = file_->allocate(bytes.size()), .is_on_disk = true});
        file_->write(pages_.back().offset, {bytes.data(), bytes.size()});
      } catch (const FeedError&) {
        return false;
      }
    }
    page.clear();
    return true;
  }

  void load(Page& page) {
    if (page.is_on_disk) {
      current_.resize(page_size_);
      file_->read(page.offset, bytes_of(current_));
    } else {
      current_ = std::move(page.trades);
    }
    unread_ = current_;
  }

  std::unique_ptr<Sorter<Trade>> sorter_;
  SpillFile* file_;
  std::size_t room_;  // In memory, in trades.
  std::size_t page_size_;
  std::deque<Page> pages_;
  std::vector<Trade> current_;
  std::span<const Trade> unread_;
};

}  // namespace

std::unique_ptr<Sorter<Trade>> spooled(std::unique_ptr<Sorter<Trade>> sorter, SortSpace& space) {
  auto spool = std::make_unique<Spool>(std::move(sorter), space);
  return spool->fill() ? std::move(spool) : nullptr;
}

}  // namespace tapeline::feeds
