#include "feeds/outputs/shm/publisher.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/files/shared_file.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/outputs/shm/protocol.hpp"
#include "feeds/outputs/shm/reader_locks.hpp"

namespace tapeline::feeds {
namespace {

using shm::Header;
using shm::Layout;
using shm::part_of;

constexpr std::size_t status_slots = 65'536;
constexpr std::size_t names_step = std::size_t{4} << 20U;
constexpr std::size_t current_step = std::size_t{1} << 16U;
// A reader that is waiting for the tape must be able to find it, however short it is.
constexpr std::chrono::milliseconds shortest_life{100};

void count_dead_run(std::span<std::byte> first_page) {
  Header header{};
  std::memcpy(&header, first_page.data(), sizeof(header));
  const std::uint64_t dead_runs = header.dead_runs + (header.trades_written > 0 ? 1 : 0);
  std::ranges::fill(first_page, std::byte{});
  std::memcpy(&first_page[offsetof(Header, dead_runs)], &dead_runs, sizeof(dead_runs));
}

std::unique_ptr<SharedFile> create(std::string_view name, const Header& header,
                                   std::optional<std::uint32_t> group) {
  const Layout layout = Layout::of(header);
  auto file = SharedFile::create(shm::file_name(name), layout.end, count_dead_run, group);
  if (!file) {
    throw FeedError(fmt::format(
        "shm://{}: another run is publishing it. End that one, or choose another name.", name));
  }
  file->reserve(layout.names_at + names_step);
  // No trade then pays for a first touch.
  std::memset(&file->bytes()[Layout::trades_at], 0,
              layout.names_at + names_step - Layout::trades_at);
  return file;
}

}  // namespace

class Publisher::State {
 public:
  State(std::string_view name, const Header& wanted, std::optional<std::uint32_t> group,
        const std::atomic<bool>* waits_until)
      : waits_until_(waits_until),
        file_(create(name, wanted, group)),
        header_(part_of<Header>(file_->bytes(), 0, 1).data()),
        layout_(Layout::of(wanted)),
        tape_{{part_of<shm::Slot<>>(file_->bytes(), Layout::trades_at, wanted.trade_slots),
               header_->trades_written},
              {part_of<shm::Slot<>>(file_->bytes(), layout_.statuses_at, status_slots),
               header_->statuses_written},
              &header_->finished} {
    published_.reserve();
    for (auto* const table : {&instruments_, &offsets_}) {
      table->reserve(NameTable::max_instruments);
    }
    conditions_.reserve(NameTable::max_conditions);
    static_cast<void>(offset_of({}, {}));  // It is 0, which no conditions have.
    if (wanted.version > shm::version_of_trades) {
      current_ = part_of<shm::Slot<>>(file_->bytes(), layout_.current_at, Layout::most_current);
      take_current_slots();
      for (auto* const table : {&places_, &places_by_name_}) {
        table->reserve(NameTable::max_instruments);
      }
    }
    header_->version = wanted.version;
    header_->trade_slots = wanted.trade_slots;
    header_->status_slots = wanted.status_slots;
    header_->has_feed_kinds = 1;
    header_->waits = waits_until != nullptr ? 1 : 0;
    shm::TapeWriter<>::declare_ready(header_->magic);
  }

  void use(const NameTable& names) {
    names_ = &names;
    instruments_.clear();
    places_.clear();
    conditions_.assign(1, 0);
  }

  void await_readers(std::size_t count) const {
    wait_while([&] { return shm::seats_taken(*file_) < count; });
  }

  void publish(std::span<const Item<Trade>> batch) {
    if (waits_until_ == nullptr) [[likely]] {
      write(batch);
      return;
    }
    while (!batch.empty()) {
      const std::size_t room = await_room(shm::Ring::trades, tape_.trades, header_->trade_slots);
      const std::size_t count = std::min(room, batch.size());
      write(batch.first(count));
      batch = batch.subspan(count);
    }
  }

  void publish(Status status) {
    if (waits_until_ != nullptr) {
      await_room(shm::Ring::statuses, tape_.statuses, status_slots);
    }
    status.instrument = instrument(status.instrument);
    status.reason = conditions(status.reason);
    tape_.push(status);
  }

  void finish() noexcept {
    tape_.finish();
    is_finished_ = true;
  }

  void linger() const noexcept {
    if (is_finished_) {
      std::this_thread::sleep_until(made_ + shortest_life);
    }
  }

 private:
  static constexpr std::uint32_t unnamed = ~std::uint32_t{0};

  /// Slots among the current ones, from 1: of a quote, and of an NBBO.
  using Places = std::array<std::uint32_t, 2>;

  void wait_while(const auto& condition) const {
    using std::chrono::microseconds;
    for (microseconds pause{20}; condition() && !waits_until_->load(std::memory_order_relaxed);
         pause = std::min(2 * pause, microseconds(1000))) {
      std::this_thread::sleep_for(pause);
    }
  }

  /// Returns how many records may be written.
  std::uint64_t await_room(shm::Ring ring, const shm::BroadcastWriter<>& writer,
                           std::uint64_t slots) {
    std::uint64_t& end = free_below_.at(static_cast<std::size_t>(ring));
    if (end == writer.count()) {
      end += shm::step_of(slots);
      wait_while([&] { return shm::is_unread_below(*file_, ring, end - std::min(end, slots)); });
    }
    return end - writer.count();
  }

  void write(std::span<const Item<Trade>> batch) {
    for (const Item<Trade>& item : batch) {
      const Trade& trade = item.value;
      tape_.push(trade, instrument(trade.instrument), conditions(trade.conditions));
      if (batch.size() > 1) {
        tape_.trades.claim_ahead();
      }
    }
    tape_.trades.announce();
    if (!current_.empty()) {
      keep_current(batch);
    }
  }

  // It comes after the ring, so that it delays no reader.
  void keep_current(std::span<const Item<Trade>> batch) {
    std::uint64_t number = tape_.trades.count() - batch.size();
    for (const Item<Trade>& item : batch) {
      if (const Trade& record = item.value;
          record.tag() == RecordTag::quote || record.tag() == RecordTag::nbbo) {
        current_[place_of(record) - 1].write(
            shm::TapeWriter<>::words_of(record, instrument(record.instrument),
                                        conditions(record.conditions)),
            number);
      }
      ++number;
    }
    detail::NativeMemory::store(header_->current_before, number, std::memory_order_release);
  }

  std::uint32_t place_of(const Trade& record) {
    const std::size_t kind = record.tag() == RecordTag::nbbo ? 1 : 0;
    if (record.instrument < places_.size() && places_[record.instrument][kind] != 0) [[likely]] {
      return places_[record.instrument][kind];
    }
    // An NBBO is its symbol's, whichever venue has the bid.
    const Instrument& named = names_->instrument(record.instrument);
    const std::uint32_t name =
        number_of(kind == 0 ? named.venue : "", named.symbol, FeedKind::direct);
    places_.resize(std::max<std::size_t>(places_.size(), record.instrument + 1));
    places_by_name_.resize(offsets_.size());
    if (places_by_name_[name][kind] == 0) {
      if (current_used_ == current_reserved_) {
        take_current_slots();
      }
      places_by_name_[name][kind] = ++current_used_;
      detail::NativeMemory::store(header_->current_slots, current_used_, std::memory_order_relaxed);
    }
    return places_[record.instrument][kind] = places_by_name_[name][kind];
  }

  void take_current_slots() {
    const std::size_t at = layout_.current_at + (current_reserved_ * cache_line);
    const std::size_t count = std::min(current_step, Layout::most_current - current_reserved_);
    file_->reserve(count * cache_line, at);
    std::memset(&file_->bytes()[at], 0, count * cache_line);
    current_reserved_ += count;
  }

  std::uint32_t instrument(std::uint32_t number) {
    if (number >= instruments_.size() || instruments_[number] == unnamed) [[unlikely]] {
      instruments_.resize(std::max<std::size_t>(instruments_.size(), number + 1), unnamed);
      const Instrument& named = names_->instrument(number);
      instruments_[number] = offset_of(named.venue, named.symbol, named.channel.kind);
    }
    return instruments_[number];
  }

  std::uint16_t conditions(std::uint16_t number) {
    if (number >= conditions_.size() || conditions_[number] == unnamed) [[unlikely]] {
      conditions_.resize(std::max<std::size_t>(conditions_.size(), number + 1U), unnamed);
      const std::string_view text = names_->conditions(number);
      const std::uint32_t offset = offset_of({}, text);
      // They are no more than one table holds, since each table is of the same inputs.
      const std::uint16_t own = published_.add_conditions(text).value_or(0);
      conditions_[number] = own;
      std::memcpy(&file_->bytes()[layout_.conditions_at + (own * sizeof(offset))], &offset,
                  sizeof(offset));
    }
    return static_cast<std::uint16_t>(conditions_[number]);
  }

  std::uint32_t offset_of(std::string_view first, std::string_view second,
                          FeedKind kind = FeedKind::unknown) {
    const std::uint32_t number = number_of(first, second, kind);
    return offsets_[number];
  }

  [[gnu::noinline]] std::uint32_t number_of(std::string_view first, std::string_view second,
                                            FeedKind kind) {
    const std::optional<std::uint32_t> number =
        published_.add_instrument(first, second, 0, 0, {.kind = kind});
    if (!number) {
      throw FeedError(file_->path(), "it has too many symbols. Publish fewer.");
    }
    if (*number == offsets_.size()) {
      offsets_.push_back(write_name(first, second, kind));
    }
    return *number;
  }

  // A NameTable's limits keep them all within Layout::names_size.
  std::uint32_t write_name(std::string_view first, std::string_view second, FeedKind kind) {
    const std::array lengths{static_cast<std::uint32_t>(first.size()),
                             static_cast<std::uint32_t>(second.size())};
    const std::size_t offset = names_used_;
    names_used_ += sizeof(lengths) + first.size() + second.size() + sizeof(kind);
    if (names_used_ > names_reserved_) {
      names_reserved_ = names_used_ + names_step;
      file_->reserve(layout_.names_at + names_reserved_);
    }
    char* const entry = part_of<char>(file_->bytes(), layout_.names_at + offset, 1).data();
    std::memcpy(entry, lengths.data(), sizeof(lengths));
    *std::ranges::copy(second, std::ranges::copy(first, entry + sizeof(lengths)).out).out =
        static_cast<char>(kind);
    return static_cast<std::uint32_t>(offset);
  }

  const std::atomic<bool>* waits_until_;
  std::array<std::uint64_t, 2> free_below_{};  // By ring.
  std::unique_ptr<SharedFile> file_;
  Header* header_;
  Layout layout_;
  shm::TapeWriter<> tape_;
  const NameTable* names_ = nullptr;
  std::vector<std::uint32_t> instruments_;  // By the table's numbers.
  std::vector<std::uint32_t> conditions_;
  NameTable published_;                 // Each name that the segment has, from any table.
  std::vector<std::uint32_t> offsets_;  // By its numbers.
  std::span<shm::Slot<>> current_;
  std::vector<Places> places_;  // By the table's numbers.
  std::vector<Places> places_by_name_;
  std::uint32_t current_used_ = 0;
  std::size_t current_reserved_ = 0;
  bool is_finished_ = false;
  std::size_t names_used_ = 0;
  std::size_t names_reserved_ = names_step;
  std::chrono::steady_clock::time_point made_ = std::chrono::steady_clock::now();
};

Publisher::Publisher(std::string_view name, std::size_t capacity, Kinds kinds,
                     std::optional<std::uint32_t> group, const std::atomic<bool>* waits_until)
    : state_(std::make_unique<State>(
          name,
          Header{0, kinds.are_trades_alone() ? shm::version_of_trades : shm::latest_version,
                 std::bit_ceil(std::clamp<std::size_t>(capacity, 8, Layout::most_slots)),
                 status_slots, 0, 0, 0},
          group, waits_until)) {}
Publisher::~Publisher() { state_->linger(); }

void Publisher::await_readers(std::size_t count) const { state_->await_readers(count); }
void Publisher::use(const NameTable& names) { state_->use(names); }
void Publisher::publish(std::span<const Item<Trade>> trades) { state_->publish(trades); }
void Publisher::publish(Status status) { state_->publish(status); }
void Publisher::finish() { state_->finish(); }

bool is_shared_tape_name(std::string_view name) noexcept {
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  return !name.empty() && name.size() <= 200 &&
         name.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace tapeline::feeds
