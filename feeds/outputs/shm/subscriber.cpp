#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include <tapeline/core/detail/relax.hpp>
#include <tapeline/feeds/subscriber.hpp>

#include "feeds/io/files/shared_file.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/shm/current_quotes.hpp"
#include "feeds/outputs/shm/protocol.hpp"
#include "feeds/outputs/shm/publisher.hpp"
#include "feeds/outputs/shm/reader_locks.hpp"

namespace tapeline {
namespace {

using feeds::shm::Header;
using feeds::shm::Layout;
using feeds::shm::part_of;
using Reader = feeds::shm::TapeReader<>;
using Slot = const feeds::shm::Slot<>;

constexpr std::size_t least_burst = 8;

/// False if it is still being made.
bool is_ready(const feeds::SharedFile& file) {
  const auto refuse = [&file](std::string_view why) {
    return feeds::FeedError(file.path(), fmt::format("{}", why));
  };
  if (file.bytes().size() < Layout::trades_at) {
    throw refuse("this is no tape. Choose another name.");
  }
  const Header& header = part_of<const Header>(file.bytes(), 0, 1).front();
  const std::uint64_t magic = Reader::magic_in(header.magic);
  if (magic == 0) {
    return false;
  }
  if (magic == feeds::shm::magic && header.version > feeds::shm::latest_version) {
    throw refuse("it is published by a later release. Upgrade Tapeline.");
  }
  const auto is_size = [](std::uint64_t slots) {
    return std::has_single_bit(slots) && slots <= Layout::most_slots;
  };
  if (magic != feeds::shm::magic || !is_size(header.trade_slots) || !is_size(header.status_slots) ||
      Layout::of(header).names_at + feeds::shm::name_header_size > file.bytes().size() ||
      (header.version > feeds::shm::version_of_trades &&
       Layout::of(header).end > file.bytes().size())) {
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
        tape{{part_of<Slot>(file->bytes(), Layout::trades_at, header->trade_slots),
              header->trades_written},
             {part_of<Slot>(file->bytes(), layout.statuses_at, header->status_slots),
              header->statuses_written},
             &header->finished} {}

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

  void release_what_was_read() noexcept {
    if (unread) [[unlikely]] {
      unread->front().move_to(tape.trades.position());
      unread->back().move_to(tape.statuses.position());
    }
  }

  std::unique_ptr<feeds::SharedFile> file;
  const Header* header;
  Layout layout;
  Reader tape;
  std::optional<std::array<feeds::shm::Unread, 2>> unread;  // If the publisher waits.
  bool publisher_has_gone = false;
  bool is_on_heels = false;
  bool has_missed_a_run = false;
  std::string own_name;
  std::array<Trade, 256> batch{};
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
  state->own_name = name;
  // The publisher is held first, so that it cannot pass the place that is chosen.
  if (const Header& header = *state->header; header.waits != 0) {
    using feeds::shm::Ring;
    state->unread = {{{*state->file, Ring::trades, header.trade_slots},
                      {*state->file, Ring::statuses, header.status_slots}}};
  }
  if (start != Start::first) {
    state->tape.statuses.go_to_oldest();
  }
  if (start == Start::now) {
    state->tape.trades.go_to_newest();
  } else if (start == Start::oldest) {
    state->tape.trades.go_to_oldest();
  }
  state->tape.first_trade = state->tape.trades.position();
  if (state->tape.first_trade > 0) {
    state->tape.missing.reset();
  }
  if (state->unread) {
    state->release_what_was_read();
    feeds::shm::take_seat(*state->file);
  }
  return Subscriber(std::move(state));
}

std::optional<Subscriber> Subscriber::successor() const {
  std::optional<Subscriber> next =
      state_->file->has_writer() ? std::nullopt : open(state_->own_name, Start::first);
  if (next) {
    // A run that ends well removes its file, and so starts the count again.
    const bool has_died =
        detail::NativeMemory::load(state_->header->finished, std::memory_order_acquire) == 0;
    const std::uint64_t expected =
        state_->header->dead_runs + (state_->tape.trades.written() > 0 ? 1 : 0);
    const std::uint64_t found = next->state_->header->dead_runs;
    next->state_->has_missed_a_run = found != expected && (has_died || found != 0);
  }
  return next;
}

bool Subscriber::has_missed_a_run() const noexcept { return state_->has_missed_a_run; }

bool Subscriber::has_joined_late() const noexcept { return state_->tape.first_trade > 0; }

Subscriber::Subscriber(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
Subscriber::Subscriber(Subscriber&& other) noexcept = default;
Subscriber& Subscriber::operator=(Subscriber&& other) noexcept = default;
Subscriber::~Subscriber() = default;

std::optional<Subscriber::Event> Subscriber::next() noexcept {
  for (;;) {
    std::optional<Event> event = next_record();
    if (const Trade* const record = event ? std::get_if<Trade>(&*event) : nullptr;
        record == nullptr || record->is_trade()) {
      return event;
    }
  }
}

std::optional<Subscriber::Event> Subscriber::next_record() noexcept {
  state_->release_what_was_read();
  return state_->tape.next(state_->publisher_has_gone);
}

std::vector<Trade> Subscriber::current_records() const {
  using Memory = detail::NativeMemory;
  const Header& header = *state_->header;
  const std::uint64_t position = state_->tape.trades.position();
  if (header.version == feeds::shm::version_of_trades) {
    return {};
  }
  // The publisher writes them just after the ring.
  while (Memory::load(header.current_before, std::memory_order_acquire) < position &&
         state_->file->has_writer()) {
    std::this_thread::yield();
  }
  const std::size_t count = std::min<std::size_t>(
      Memory::load(header.current_slots, std::memory_order_relaxed), Layout::most_current);
  std::vector<Trade> records;
  for (const feeds::shm::Words& words : feeds::shm::current_before(
           part_of<Slot>(state_->file->bytes(), state_->layout.current_at, count), position)) {
    records.push_back(std::bit_cast<Trade>(words));
  }
  return records;
}

std::span<const Trade> Subscriber::peek_trades(std::size_t limit) noexcept {
  const std::span<Trade> room =
      std::span(state_->batch).first(std::min(limit, state_->batch.size()));
  // On the heels of a burst, each look would take a line from under the publisher and halve its
  // speed. So it is given a start of a few hundred nanoseconds.
  for (int pauses = state_->is_on_heels ? 10 : 0; pauses > 0; --pauses) {
    detail::relax();
  }
  const std::size_t count = state_->tape.peek_trades(room);
  state_->is_on_heels = count >= least_burst && count < room.size();
  return room.first(count);
}

void Subscriber::pass_trades(std::size_t count) noexcept {
  state_->tape.trades.pop(count);
  state_->release_what_was_read();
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
FeedKind Subscriber::feed_kind(std::uint32_t instrument) const noexcept {
  const std::size_t at = state_->layout.names_at + instrument + feeds::shm::name_header_size +
                         venue(instrument).size() + symbol(instrument).size();
  const std::span<const std::byte> bytes = state_->file->bytes();
  if (state_->header->has_feed_kinds != 1 || at >= bytes.size()) {
    return FeedKind::unknown;
  }
  const FeedKind kind{std::to_integer<std::uint8_t>(bytes[at])};
  return kind <= FeedKind::consolidated ? kind : FeedKind::unknown;
}
std::string_view Subscriber::conditions(std::uint16_t number) const noexcept {
  return symbol(state_->word_at(state_->layout.conditions_at + (number * sizeof(std::uint32_t))));
}

std::uint64_t Subscriber::backlog() const noexcept {
  const std::uint64_t written = state_->tape.trades.written();
  return written - std::min(written, state_->tape.trades.position());
}

}  // namespace tapeline
