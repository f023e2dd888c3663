#include "feeds/outputs/nats/sender.hpp"

#include <atomic>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include <fmt/core.h>
#include <pthread.h>

#include "feeds/outputs/nats/backlog.hpp"
#include "feeds/outputs/nats/courier.hpp"
#include "feeds/outputs/nats/streams.hpp"

namespace tapeline::feeds::nats {
namespace {

using namespace std::chrono_literals;
using Ending = BatchBuilder::Ending;

constexpr Clock::duration promise_interval = 10ms;
constexpr Clock::duration heartbeat_interval = 1s;
/// Without an acknowledgement for this long, the broker counts as down.
constexpr Clock::duration outage_after = 1s;
constexpr Clock::duration last_words_time = 1s;
/// What a server allows by default, less its headers. It holds only until the server has been
/// asked.
constexpr std::size_t usual_largest_message = (std::size_t{1} << 20U) - 128;

std::size_t backlog_of(const SenderOptions& options) noexcept {
  return options.backlog.value_or(std::size_t{1}
                                  << (options.when_full == WhenFull::wait ? 17U : 20U));
}

std::size_t largest_message(Broker& broker, const StreamFacts& stream) {
  constexpr std::size_t nats_headers = 128;
  const std::size_t server = broker.largest_message();
  const std::size_t limit = std::min(server, stream.largest_message.value_or(server));
  return std::max(limit, nats_headers) - nats_headers;
}

}  // namespace

class Sender::State {
 public:
  State(const SenderOptions& options, Say say)
      : options_(options),
        say_(std::move(say)),
        courier_(options_.place),
        backlog_(backlog_of(options), options.place.parts()),
        builder_(options.place, options.batch_bytes, usual_largest_message) {
    // Connecting may take seconds, for which the feeds of a live run cannot wait.
    if (!options.fails_alone) {
      open_stream();
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { end(Ending::failed); }

 private:
  friend class Sender;

  void end(Ending ending) noexcept {
    if (thread_.joinable()) {
      ending_ = ending;
      thread_.join();
    }
  }

  /// Under the lock. The failure never changes once the flag is up, so it is then read without.
  void fail(std::exception_ptr failure) noexcept {
    if (!failure_) {
      failure_ = std::move(failure);
      has_failed_ = true;
    }
  }

  void run() noexcept {
    ::pthread_setname_np(::pthread_self(), "nats_sender");
    try {
      send_until_the_end();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      fail(std::current_exception());
    }
  }

  void open_stream() {
    std::unique_ptr<Broker> broker = connect(options_.place);
    const StreamFacts stream = stream_to_send_to(*broker, options_, say_);
    const std::size_t largest = largest_message(*broker, stream);
    if (allows_slots(*broker, stream)) {
      courier_.take_slots_in(stream);
    }
    broker_ = std::move(broker);
    courier_.use(*broker_);
    const std::scoped_lock lock(mutex_);
    builder_.set_largest_message(largest);
  }

  /// Tries every second, until `timeout` after the run's end. False if it never could.
  bool await_broker() {
    std::optional<Clock::time_point> limit;
    while (!broker_ && ending_ != Ending::failed && (!limit || Clock::now() < *limit)) {
      if (ending_ != Ending::goes_on && !limit) {
        limit = Clock::now() + options_.place.timeout;
      }
      try {
        open_stream();
      } catch (const FeedError& error) {
        trouble_ = error.diagnostic().cause;
      }
      set_up(broker_ != nullptr);
      for (const auto retry = Clock::now() + 1s;
           !broker_ && ending_ != Ending::failed && Clock::now() < retry;) {
        std::this_thread::sleep_for(10ms);
      }
    }
    return broker_ != nullptr;
  }

  void set_up(bool is_up) {
    if (is_up != is_up_.exchange(is_up)) {
      say_(ranked(is_up ? Severity::info : Severity::error,
                  is_up ? options_.place.url + " is up again."
                        : fmt::format("{} is down: {} Up to {} trades are kept for it.",
                                      options_.place.url, trouble_, backlog_of(options_))));
    }
  }

  void send_until_the_end() {
    if (!await_broker()) {
      return;
    }
    std::optional<Clock::time_point> asked_to_end;
    for (bool is_last = false;;) {
      const Ending ending = ending_;
      if (ending != Ending::goes_on && !asked_to_end) {
        asked_to_end = Clock::now();
      }
      is_last = is_last || hand_over_next(ending);
      if (!courier_.is_busy()) {
        std::this_thread::sleep_for(std::clamp<Clock::duration>(options_.batch_age / 2, 50us, 1ms));
      } else if (deliver()) {
        has_delivered_all_ = is_last;
        if (is_last) {
          return;
        }
      } else if (gives_up(ending, asked_to_end)) {
        return;
      }
    }
  }

  /// Encodes while the courier is out, and gives it the next batch when it has room. True if that
  /// is the run's last.
  bool hand_over_next(Ending ending) {
    const std::scoped_lock lock(mutex_);
    const bool is_full = is_attached_ && sealed_.empty() && !gather();
    if (!courier_.has_room()) {
      return false;
    }
    const Clock::time_point now = Clock::now();
    if (!sealed_.empty() && ending != Ending::failed) {
      backlog_.set_carried(carried_ -= sealed_.front().trades);
      courier_.begin(std::move(sealed_.front()), now);
      sealed_.pop_front();
      return false;
    }
    // Only a full batch gains by leaving early. Any other grows while it waits.
    if (courier_.is_busy() && (!is_full || ending != Ending::goes_on)) {
      return false;
    }
    if (ending != Ending::goes_on) {
      courier_.begin(builder_.seal(ending), now);
      return true;
    }
    const Clock::duration lull = builder_.has_news() ? promise_interval : heartbeat_interval;
    if (is_full ||
        now - courier_.last_begun_at() >= (builder_.is_empty() ? lull : options_.batch_age)) {
      courier_.begin(
          builder_.seal(options_.is_live && !is_full ? Ending::caught_up : Ending::goes_on), now);
    }
    return false;
  }

  /// False if the batch filled before it had all that was waiting.
  bool gather() {
    // Acquire pairs with promise(): the trades that came before it are then in the backlog.
    const std::int64_t promise = promise_.load(std::memory_order_acquire);
    while (status_ || (statuses_ != nullptr && (status_ = statuses_->pop()))) {
      if (!builder_.add(*status_)) {
        return false;
      }
      status_.reset();
    }
    if (!backlog_.move_to(builder_)) {
      return false;
    }
    builder_.promise(promise);
    return true;
  }

  /// The names are about to go, so all that needs them is encoded now, whatever the broker does.
  void seal_the_rest() {
    const auto seal = [this] {
      carried_ += sealed_.emplace_back(builder_.seal(Ending::goes_on)).trades;
    };
    while (!gather()) {
      seal();
    }
    do {
      backlog_.tell_drops();
      while (!gather() || !builder_.is_empty()) {
        seal();
      }
    } while (backlog_.has_untold());
    backlog_.set_carried(carried_);
  }

  bool deliver() {
    const bool had_slots = courier_.has_slots();
    std::optional<Batch> stored;
    try {
      stored = courier_.deliver(Clock::now());
      trouble_ = courier_.trouble() + ".";
    } catch (const FeedError& error) {
      if (options_.when_full == WhenFull::wait) {
        throw;
      }
      trouble_ = error.diagnostic().cause;
      std::this_thread::sleep_for(10ms);
    }
    if (had_slots && !courier_.has_slots()) {
      say_(ranked(Severity::warning,
                  options_.place.url +
                      ": something else has written to the stream or changed it, so batches now go "
                      "one at a "
                      "time. Readers will count any trades that this has cost them."));
    }
    if (stored) {
      acknowledged_ += stored->trades;
    }
    set_up(stored || Clock::now() - courier_.waiting_since() < outage_after);
    return stored.has_value();
  }

  /// One that may drop keeps trying for as long as the run lasts.
  bool gives_up(Ending ending, std::optional<Clock::time_point> asked_to_end) {
    const Clock::time_point now = Clock::now();
    if (ending == Ending::failed) {
      return now - asked_to_end.value() >= last_words_time;
    }
    if (asked_to_end && !is_up_ && !std::exchange(has_told_of_wait_, true)) {
      say_(fmt::format("{}: the run has ended, and waits up to {} for the stream to take the rest.",
                       options_.place.url, in_seconds(options_.place.timeout)));
    }
    if (now - courier_.waiting_since() < options_.place.timeout) {
      return false;
    }
    if (options_.when_full == WhenFull::wait) {
      throw error_at(
          options_.place,
          fmt::format("gave up after {}, with {} trades acknowledged: {} Check the "
                      "servers and the stream's limits, or raise timeout=.",
                      in_seconds(options_.place.timeout), acknowledged_.load(), trouble_));
    }
    return asked_to_end && now - *asked_to_end >= options_.place.timeout;
  }

  SenderOptions options_;
  Say say_;

  // The sender's thread's, until it is joined.
  std::unique_ptr<Broker> broker_;
  Courier courier_;
  std::string trouble_;
  bool has_delivered_all_ = false;
  bool has_told_of_wait_ = false;

  // The merge's thread's.
  Backlog backlog_;
  const NameTable* names_ = nullptr;
  std::uint64_t offered_ = 0;
  std::uint64_t dropped_ = 0;

  alignas(cache_line) std::atomic<std::int64_t> promise_{Header::no_promise};
  alignas(cache_line) std::atomic<std::uint64_t> acknowledged_{0};
  std::atomic<bool> is_up_{true};
  std::atomic<bool> has_failed_{false};
  std::atomic<Ending> ending_{Ending::goes_on};

  // It guards the rest and the backlog's reading end, and is never held while the broker is asked.
  alignas(cache_line) std::mutex mutex_;
  BatchBuilder builder_;
  bool is_attached_ = false;
  StatusQueue* statuses_ = nullptr;
  std::optional<Status> status_;  // One that the last batch had no room for.
  std::deque<Batch> sealed_;
  std::size_t carried_ = 0;  // The trades in those.
  std::exception_ptr failure_;

  std::thread thread_;
};

Sender::Sender(const SenderOptions& options, Say say)
    : state_(std::make_unique<State>(options, std::move(say))) {}
Sender::~Sender() = default;

void Sender::attach(const Supply& supply) {
  State& state = *state_;
  const std::scoped_lock lock(state.mutex_);
  state.builder_.use(supply);
  state.names_ = supply.names;
  state.statuses_ = supply.statuses != nullptr ? &supply.statuses->subscribe() : nullptr;
  state.promise_ = Header::no_promise;
  state.is_attached_ = true;
  if (!state.thread_.joinable()) {
    state.thread_ = std::thread(&State::run, &state);
  }
}

void Sender::detach() noexcept {
  const std::scoped_lock lock(state_->mutex_);
  try {
    if (std::exchange(state_->is_attached_, false) && !state_->failure_) {
      state_->seal_the_rest();
    }
  } catch (...) {
    state_->fail(std::current_exception());
  }
}

std::size_t Sender::room() {
  if (state_->has_failed_) [[unlikely]] {
    std::rethrow_exception(state_->failure_);
  }
  const std::size_t room = state_->backlog_.room();
  const WhenFull when_full = state_->options_.when_full;
  const bool drops =
      when_full == WhenFull::drop || (when_full == WhenFull::drop_in_outage && !is_up());
  return drops ? std::numeric_limits<std::size_t>::max() : room;
}

void Sender::offer(std::span<const Item<Trade>> trades) noexcept {
  State& state = *state_;
  const std::size_t kept = std::min(trades.size(), state.backlog_.room());
  state.backlog_.push(trades.first(kept));
  for (const Item<Trade>& item : trades.subspan(kept)) {
    state.backlog_.drop(state.names_->instrument(item.value.instrument));
  }
  state.offered_ += trades.size();
  state.dropped_ += trades.size() - kept;
}

void Sender::offer_loss(const Item<Trade>& loss) { state_->backlog_.push_loss(loss); }

void Sender::promise(std::int64_t key) noexcept {
  // Release pairs with gather(), which must not send it ahead of the trades before it.
  state_->promise_.store(key, std::memory_order_release);
}

bool Sender::may_drop() const noexcept { return state_->options_.when_full != WhenFull::wait; }
bool Sender::is_up() const noexcept { return state_->is_up_; }
std::uint64_t Sender::dropped() const noexcept { return state_->dropped_; }
std::uint64_t Sender::unacknowledged() const noexcept {
  return state_->offered_ - state_->dropped_ - state_->acknowledged_;
}

std::optional<Sender::Shortfall> Sender::finish() {
  State& state = *state_;
  if (!state.thread_.joinable()) {
    return std::nullopt;
  }
  detach();
  state.end(state.has_failed_ ? Ending::failed : Ending::done);
  if (state.failure_) {
    std::rethrow_exception(state.failure_);
  }
  if (dropped() == 0 && state.has_delivered_all_) {
    return std::nullopt;
  }
  std::string loss = state.options_.place.url + ":";
  if (dropped() > 0) {
    loss += fmt::format(" {} trades were dropped while its backlog was full.", dropped());
  }
  if (!state.has_delivered_all_) {
    loss += fmt::format(" {} trades and the end of the run were never acknowledged: {}",
                        unacknowledged(), state.trouble_);
  }
  return Shortfall{dropped() + unacknowledged(),
                   loss + " Raise backlog= or timeout=, or pass <<allow-loss>>."};
}

}  // namespace tapeline::feeds::nats
