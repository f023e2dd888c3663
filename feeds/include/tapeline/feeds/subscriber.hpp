#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include <tapeline/core/feed_channel.hpp>
#include <tapeline/core/handler.hpp>

namespace tapeline {

/// Reads what another process publishes as shm://NAME. A live publisher never waits for it, so it
/// may be slow, or die, at no cost to anyone else. One that reads files waits while it lives.
///
/// Threads: one at a time. Each thread that reads needs its own.
class Subscriber {
 public:
  enum class Start : std::uint8_t {
    now,  ///< With the next trade. Earlier statuses but losses still come, to say what is halted.
    oldest,  ///< With the oldest trade that the ring still has.
    first,   ///< With the first of all. What the ring no longer has comes as Missed.
  };
  /// Records that were overwritten before this reader came to them.
  struct Missed {
    std::uint64_t trades = 0;  ///< With any quotes, levels and NBBO.
    std::uint64_t statuses = 0;
  };
  /// Nothing more will come.
  struct End {
    bool clean = true;  ///< Or else the publisher failed or was killed.
  };
  using Event = std::variant<Trade, Status, Missed, End>;

  /// `name` is what follows shm://. Empty if nobody is publishing it just now. Throws
  /// std::runtime_error if the name is bad, or the tape is another user's or a later version's.
  [[nodiscard]] static std::optional<Subscriber> open(std::string_view name, Start start);

  Subscriber(Subscriber&& other) noexcept;
  Subscriber& operator=(Subscriber&& other) noexcept;
  ~Subscriber();

  /// Empty if there is nothing new. It never waits or allocates, and on a live tape it makes no
  /// system call. So it cannot tell that the publisher was killed. It passes over quotes, levels
  /// and the NBBO.
  [[nodiscard]] std::optional<Event> next() noexcept;
  /// The same, but a Trade may hold a record of any kind. visit_record() tells them apart.
  [[nodiscard]] std::optional<Event> next_record() noexcept;
  /// Calls `handler` with the next events, up to `limit`, and returns how many there were. It needs
  /// overloads only for the kinds that it wants, as that of Job::on does, and one may take Names or
  /// the subscriber after the event. It is quicker than next() behind a burst, and as there, End
  /// comes again at each call. If the handler throws, the events after that one are still to come.
  template <class Handler>
  std::size_t poll(Handler&& handler, std::size_t limit = 256);

  /// After End: the publisher's next run, from its first record. Empty until there is one. Its
  /// numbers mean other texts. It makes system calls, and throws as open() does.
  [[nodiscard]] std::optional<Subscriber> successor() const;
  /// Whether a run came between this and the one that it is the successor of, if either of those
  /// died. Otherwise only their `position` statuses show it.
  [[nodiscard]] bool has_missed_a_run() const noexcept;

  /// Whether records were published before the first that it reads.
  [[nodiscard]] bool has_joined_late() const noexcept;

  /// After a late start or Missed: calls `handler` with each venue's latest Quote and each symbol's
  /// latest Nbbo, in their order, but for those that a record still to be read replaces. It
  /// allocates.
  template <class Handler>
  void current(Handler&& handler) const {
    for (const Trade& record : current_records()) {
      detail::give_record(handler, record, *this);
    }
  }
  [[nodiscard]] std::vector<Trade> current_records() const;

  /// Finds out whether the publisher was killed, with a system call, after which next() gives the
  /// rest and then End. Call it now and then while the tape is quiet.
  void check_publisher() noexcept;

  /// The texts behind the numbers in a Trade or a Status. They last as long as the subscriber, and
  /// equal numbers mean equal texts.
  [[nodiscard]] std::string_view venue(std::uint32_t instrument) const noexcept;
  [[nodiscard]] std::string_view symbol(std::uint32_t instrument) const noexcept;
  [[nodiscard]] std::string_view conditions(std::uint16_t number) const noexcept;
  /// Whether its trades are from a venue's own feed or a consolidated one. A symbol that has both
  /// has a number for each.
  [[nodiscard]] FeedKind feed_kind(std::uint32_t instrument) const noexcept;

  /// Records that have been published and not yet read.
  [[nodiscard]] std::uint64_t backlog() const noexcept;

 private:
  struct State;
  explicit Subscriber(std::unique_ptr<State> state) noexcept;

  /// Some of the trades that come next. They stay the next until pass_trades().
  [[nodiscard]] std::span<const Trade> peek_trades(std::size_t limit) noexcept;
  void pass_trades(std::size_t count) noexcept;

  std::unique_ptr<State> state_;
};

namespace detail {

template <class Handler>
concept SubscriberHandler = HandlerOf<Handler, Subscriber, Trade, Quote, Level, Nbbo, Status,
                                      Subscriber::Missed, Subscriber::End>;

}  // namespace detail

template <class Handler>
std::size_t Subscriber::poll(Handler&& handler, std::size_t limit) {
  static_assert(detail::SubscriberHandler<Handler>,
                "a handler needs an overload for const Trade&, const Quote&, const Level&, const "
                "Nbbo&, const Status&, const Missed& or const End&, and each may take only Names "
                "or a const Subscriber& after the event");
  const std::span<const Trade> trades = peek_trades(limit);
  if (trades.empty()) {
    const std::optional<Event> event = limit > 0 ? next_record() : std::nullopt;
    if (const Trade* const record = event ? std::get_if<Trade>(&*event) : nullptr) {
      detail::give_record(handler, *record, *this);
    } else if (event) {
      std::visit([&](const auto& one) { detail::give_event(handler, one, *this); }, *event);
    }
    return event ? 1 : 0;
  }
  std::size_t given = 0;
  try {
    while (given < trades.size()) {
      detail::give_record(handler, trades[given++], *this);
    }
  } catch (...) {
    pass_trades(given);
    throw;
  }
  pass_trades(given);
  return given;
}

}  // namespace tapeline
