#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include <tapeline/feeds/detail/feed_error.hpp>
#include <tapeline/feeds/detail/shm/publisher.hpp>
#include <tapeline/feeds/detail/shm/shared_file.hpp>
#include <tapeline/feeds/subscriber.hpp>

#include "shm/layout.hpp"

namespace tapeline {
namespace {

using detail::NativeMemory;
using feeds::shm::Header;
using feeds::shm::Layout;
using feeds::shm::part_of;
using Reader = feeds::shm::BroadcastReader<>;
using Slot = const feeds::shm::Slot<>;

/// False if it is still being made.
bool is_ready(const feeds::SharedFile& file) {
  const auto refuse = [&file](std::string_view why) {
    return feeds::FeedError(fmt::format("{}: {}", file.path(), why));
  };
  if (file.bytes().size() < Layout::trades_at) {
    throw refuse("this is no tape. Choose another name.");
  }
  const Header& header = part_of<const Header>(file.bytes(), 0, 1).front();
  const std::uint64_t magic = NativeMemory::load(header.magic, std::memory_order_acquire);
  if (magic == 0) {
    return false;
  }
  if (magic == feeds::shm::magic && header.version > feeds::shm::version) {
    throw refuse("it is published by a later release. Upgrade Tapeline.");
  }
  const auto is_size = [](std::uint64_t slots) {
    return std::has_single_bit(slots) && slots <= Layout::most_slots;
  };
  if (magic != feeds::shm::magic || !is_size(header.trade_slots) || !is_size(header.status_slots) ||
      Layout::of(header).names_at + feeds::shm::name_header_size > file.bytes().size()) {
    throw refuse("this is no tape. Choose another name.");
  }
  return true;
}

}  // namespace

struct Subscriber::State {
  explicit State(std::unique_ptr<feeds::SharedFile> its_file) noexcept
      : file(std::move(its_file)),
        header(part_of<const Header>(file->bytes(), 0, 1).data()),
        layout(Layout::of(*header)),
        trades(part_of<Slot>(file->bytes(), Layout::trades_at, header->trade_slots),
               header->trades_written),
        statuses(part_of<Slot>(file->bytes(), layout.statuses_at, header->status_slots),
                 header->statuses_written) {}

  [[nodiscard]] std::uint32_t word_at(std::size_t offset) const noexcept {
    std::uint32_t word = 0;
    if (offset + sizeof(word) <= file->bytes().size()) {
      std::memcpy(&word, &file->bytes()[offset], sizeof(word));
    }
    return word;
  }
  [[nodiscard]] std::string_view text(std::uint32_t name, bool is_second) const noexcept {
    const std::size_t at = layout.names_at + name;
    const std::size_t start = at + feeds::shm::name_header_size + (is_second ? word_at(at) : 0);
    const std::string_view all(part_of<const char>(file->bytes(), 0, 1).data(),
                               file->bytes().size());
    return all.substr(std::min(start, all.size()), word_at(at + (is_second ? 4 : 0)));
  }

  std::unique_ptr<feeds::SharedFile> file;
  const Header* header;
  Layout layout;
  Reader trades;
  Reader statuses;
  bool publisher_has_gone = false;
};

std::optional<Subscriber> Subscriber::open(std::string_view name, Start start) {
  if (!feeds::is_shared_tape_name(name)) {
    throw feeds::FeedError(fmt::format(
        "{} is no name for a tape. Give what follows shm://: letters, digits, _, - and dots.",
        feeds::excerpt(name)));
  }
  auto file = feeds::SharedFile::open(feeds::shm::file_name(name));
  if (!file || !is_ready(*file)) {
    return std::nullopt;
  }
  auto state = std::make_unique<State>(std::move(file));
  if (start != Start::first) {
    state->statuses.go_to_oldest();
  }
  if (start == Start::now) {
    state->trades.go_to_newest();
  } else if (start == Start::oldest) {
    state->trades.go_to_oldest();
  }
  return Subscriber(std::move(state));
}

Subscriber::Subscriber(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
Subscriber::Subscriber(Subscriber&& other) noexcept = default;
Subscriber& Subscriber::operator=(Subscriber&& other) noexcept = default;
Subscriber::~Subscriber() = default;

// Each thing is looked at before those that were written before it.
std::optional<Subscriber::Event> Subscriber::next() noexcept {
  State& state = *state_;
  const bool finished = NativeMemory::load(state.header->finished, std::memory_order_acquire) != 0;
  feeds::shm::Words trade;
  const Reader::Found of_trades = state.trades.peek(trade);
  if (of_trades == Reader::Found::lapped) [[unlikely]] {
    return Missed{.trades = state.trades.catch_up()};
  }
  feeds::shm::Words words;
  const Reader::Found of_statuses = state.statuses.peek(words);
  if (of_statuses == Reader::Found::lapped) [[unlikely]] {
    return Missed{.statuses = state.statuses.catch_up()};
  }
  if (of_statuses == Reader::Found::record) [[unlikely]] {
    if (const auto placed = feeds::shm::PlacedStatus::of(words);
        placed.trades_before <= state.trades.position()) {
      state.statuses.pop();
      return placed.status;
    }
  }
  if (of_trades == Reader::Found::record) {
    state.trades.pop();
    return std::bit_cast<Trade>(trade);
  }
  return finished || state.publisher_has_gone ? std::optional<Event>(End{finished}) : std::nullopt;
}

void Subscriber::check_publisher() noexcept {
  state_->publisher_has_gone = !state_->file->has_writer();
}

std::string_view Subscriber::venue(std::uint32_t instrument) const noexcept {
  return state_->text(instrument, false);
}
std::string_view Subscriber::symbol(std::uint32_t instrument) const noexcept {
  return state_->text(instrument, true);
}
std::string_view Subscriber::conditions(std::uint16_t number) const noexcept {
  return symbol(state_->word_at(state_->layout.conditions_at + (number * sizeof(std::uint32_t))));
}

std::uint64_t Subscriber::backlog() const noexcept {
  const std::uint64_t written = state_->trades.written();
  return written - std::min(written, state_->trades.position());
}

}  // namespace tapeline
