#include "feeds/io/input/trade_log.hpp"

#include <ranges>
#include <span>

#include "feeds/io/input/trade_outlet.hpp"
#include "feeds/io/sorter/spill_file.hpp"

namespace tapeline::feeds {
namespace {

// docs/reference/feeds.md gives both in trades.
constexpr std::size_t blocks_held_live = 65;
constexpr std::size_t blocks_held_of_a_file = 16;

}  // namespace

TradeLog::TradeLog(FeedStream stream)
    : file_(outlet_of(stream).schema().spill_file), held_(stream.memory()) {}

void TradeLog::start_block() {
  if (held_.size() < (file_ != nullptr ? blocks_held_of_a_file : blocks_held_live)) {
    held_.push_back({std::pmr::vector<Entry>(held_.get_allocator())});
    // A capture may have thousands of streams with a few trades each.
    held_.back().entries.reserve(file_ != nullptr && held_.size() == 1 ? 0 : block_size);
    return;
  }
  Block& oldest = held_.front();
  if (file_ != nullptr) {
    spilled_.push_back({file_->allocate(block_size * sizeof(Entry)), oldest.ids});
    file_->write_records<Entry>(spilled_.back().offset, oldest.entries);
  }
  oldest.entries.clear();
  oldest.ids = {};
  std::ranges::rotate(held_, held_.begin() + 1);
}

std::optional<std::uint32_t> TradeLog::complete(Trade& cancel, Scope scope) {
  const std::optional<Entry> entry = take(cancel.trade_id, scope);
  cancel.set_kind(TradeKind::cancel);
  cancel.price = entry ? entry->price : 0;
  cancel.size = entry ? entry->size : 0;
  cancel.set(TradeFlag::no_price, !entry || !entry->has_price);
  cancel.set_known(TradeField::size, entry.has_value());
  return entry ? std::optional(entry->symbol) : std::nullopt;
}

std::optional<TradeLog::Entry> TradeLog::take(std::uint64_t id, Scope scope) {
  for (Block& block : held_ | std::views::reverse) {
    if (!block.ids.span(id)) {
      continue;
    }
    for (Entry& entry : block.entries | std::views::reverse) {
      if (entry.stands_as(id, scope)) {
        entry.is_cancelled = true;
        return entry;
      }
    }
  }
  for (SpilledBlock& block : spilled_ | std::views::reverse) {
    if (const auto entry = block.ids.span(id) ? take_from(block, id, scope) : std::nullopt) {
      return entry;
    }
  }
  return std::nullopt;
}

// Where several partitions share a stream, every block spans most ids. So a block is sorted when it
// is first searched, and from then on takes only a few small reads.
std::optional<TradeLog::Entry> TradeLog::take_from(SpilledBlock& block, std::uint64_t id,
                                                   Scope scope) {
  if (!std::exchange(block.is_sorted, true)) {
    std::vector<Entry> entries(block_size);
    file_->read_records<Entry>(block.offset, entries);
    std::ranges::stable_sort(entries, {}, &Entry::id);
    file_->write_records<Entry>(block.offset, entries);
  }
  const auto offset_of = [&](std::uint32_t place) {
    return block.offset + (place * sizeof(Entry));
  };
  const auto entry_at = [&](std::uint32_t place) {
    Entry entry;
    file_->read_records<Entry>(offset_of(place), {&entry, 1});
    return entry;
  };
  const auto places = std::views::iota(std::uint32_t{0}, std::uint32_t{block_size});
  const auto above = std::ranges::partition_point(
      places, [&](std::uint32_t place) { return entry_at(place).id <= id; });
  for (auto place = static_cast<std::uint32_t>(above - places.begin()); place-- > 0;) {
    Entry entry = entry_at(place);
    if (entry.id != id) {
      break;
    }
    if (entry.stands_as(id, scope)) {
      entry.is_cancelled = true;
      file_->write_records<Entry>(offset_of(place), {&entry, 1});
      return entry;
    }
  }
  return std::nullopt;
}

void TradeLog::clear() noexcept {
  for (const SpilledBlock& block : spilled_) {
    file_->discard(block.offset, block_size * sizeof(Entry));
  }
  spilled_.clear();
  held_.clear();
}

}  // namespace tapeline::feeds
