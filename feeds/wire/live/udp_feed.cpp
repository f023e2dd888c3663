#include "feeds/wire/live/udp_feed.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/wire/live/line_reader.hpp"
#include "feeds/wire/live/live_stream.hpp"
#include "feeds/wire/live/recall.hpp"
#include "feeds/wire/recovery/recovery_link.hpp"

namespace tapeline::feeds {
namespace {

using Receivers = std::vector<std::unique_ptr<DatagramReceiver>>;

// At the end, an open gap still has its wait, but a long recovery is not seen through.
constexpr std::int64_t longest_wind_down = 1'000'000'000;
constexpr std::int64_t between_looks = 100'000;

class UdpFeed final : public LiveInput {
 public:
  UdpFeed(FeedInput& input, const TradeSchema& schema, const UdpFeedOptions& options,
          Receivers receivers, RecoveryLink recovery)
      : input_(&input),
        by_receive_time_(schema.key == &Trade::ts_recv),
        lines_(std::move(receivers)),
        reader_(lines_),
        replies_(std::move(recovery.replies)),
        stream_(input, schema, queue, stream_options(options, std::move(recovery.calls))) {
    if (lines_.front()->buffer_size() < options.socket_buffer) {
      input.findings.note(
          fmt::format("its socket holds only {} KiB, so a burst may be dropped. Run: sysctl -w "
                      "net.core.rmem_max={}",
                      lines_.front()->buffer_size() >> 10U, options.socket_buffer));
    }
    std::vector<Address> addresses;
    for (const auto& line : lines_) {
      doorbells_.push_back(&line->doorbell());
      addresses.push_back(line->address());
    }
    log_ = options.open_log ? options.open_log(addresses) : nullptr;
    if (replies_) {
      doorbells_.push_back(&replies_->doorbell());
    }
  }

  void open(const Context& context) override {
    std::ranges::transform(counter_names, counters_.begin(),
                           [&context](const char* name) { return &context.counter(name); });
  }

  Step receive(std::int64_t now) override {
    stream_.set_clock(now);
    std::size_t work = read_lines(now);
    const bool is_watched = doorbells_.front()->is_watched();
    const bool is_round = ++polls_ % 64 == 0;
    if (replies_ && (replies_->doorbell().is_watched() || stream_.awaits_replies() || is_round ||
                     !waiting_replies_.empty())) {
      work += read_replies(now);
    }
    const bool is_due = now >= deadline_;
    stream_.pass_time(now, read_through_);
    deadline_ = stream_.deadline();
    const bool is_done = winds_down_ && has_wound_down(now);
    if (is_done) [[unlikely]] {
      finish();
    }
    // The last drops of a burst have no later packet to tell of them, and it may take a system
    // call.
    const bool was_busy = burst_ > 0;
    burst_ += work;
    if (work == 0 && std::exchange(burst_, 0) > 2 * lines_.size()) [[unlikely]] {
      count_drops(&DatagramReceiver::drops_lately);
    }
    // Seldom while a trade is on its way, or while the thread spins for the next.
    if ((work == 0 && (was_busy || is_watched || is_due)) || is_round || is_done) {
      publish_counters();
    }
    // A gap that is given up lets trades through with no packet having come.
    const std::uint64_t decoded = tally().all();
    // A line may wait for a datagram that never comes, and then nothing would wake the thread.
    const bool is_waiting = work == 0 && !reader_.is_drained();
    return {.work = work + decoded - std::exchange(decoded_, decoded),
            .deadline = std::chrono::nanoseconds(
                is_waiting ? std::min(deadline_, after(now, between_looks)) : deadline_),
            .descriptor = is_watched ? -1 : descriptor(),
            .done = is_done,
            .may_park = !winds_down_ && !by_receive_time_ && reader_.is_drained()};
  }

  [[nodiscard]] std::span<Doorbell* const> doorbells() noexcept override { return doorbells_; }

  void wind_down() noexcept override {
    if (!std::exchange(winds_down_, true)) {
      reader_.start_catching_up();
    }
  }

  [[nodiscard]] std::optional<std::int64_t> read_through() const noexcept override {
    return read_through_;
  }
  [[nodiscard]] std::int64_t progress() const noexcept override {
    if (!by_receive_time_) {
      return stream_.progress();
    }
    return stream_.holds_packets() ? TradeOutlet::no_progress : read_through_;
  }
  [[nodiscard]] std::optional<std::int64_t> last_arrival() const noexcept override {
    return by_receive_time_ ? std::nullopt : std::optional(stream_.last_arrival());
  }

  void report_clock_lead(std::chrono::nanoseconds lead) noexcept override {
    stream_.report_clock_lead(lead);
  }
  [[nodiscard]] int descriptor() const noexcept override {
    return doorbells_.front()->descriptor();
  }
  [[nodiscard]] Tally tally() const noexcept override { return stream_.tally(); }

  [[nodiscard]] std::string description() const override {
    const std::string_view mode = lines_.front()->mode();
    return "udp://" + lines_.front()->address().text() +
           (lines_.size() > 1 ? ",line_b=" + lines_.back()->address().text() : "") +
           (mode.empty() ? "" : fmt::format(",receiver=xdp ({})", mode));
  }
  [[nodiscard]] std::optional<StreamSummary> stream() const override {
    StreamSummary summary = stream_.summary();
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      summary.report.lines[line].kernel_drops = drops_.at(line);
    }
    return summary;
  }

  [[nodiscard]] LiveStream& live_stream() noexcept { return stream_; }

 private:
  static constexpr std::array counter_names{"up",         "packets_a",    "packets_b", "messages",
                                            "duplicates", "gaps",         "missing",   "requests",
                                            "recovered",  "kernel_drops", "unrecorded"};

  [[nodiscard]] LiveStream::Options stream_options(const UdpFeedOptions& options,
                                                   RecoveryCalls services) const {
    LiveStream::Options stream{.gap_wait = options.gap_wait.count(),
                               .silence = options.silence.count(),
                               .server = options.recover,
                               .services = std::move(services),
                               .from_first = options.from_first,
                               .snapshot_wait = options.services.snapshot_wait.count()};
    for (const auto& line : lines_) {
      stream.lines.push_back(line->address());
    }
    return stream;
  }

  void take(std::size_t line, const ReceivedDatagram& datagram) {
    stream_.receive(line, datagram);
    if (log_ != nullptr) {
      log_->add(line, datagram);
    }
  }

  // It leaves a line for the next poll once it has a trade to send on, so the lines take turns.
  std::size_t read_lines(std::int64_t now) {
    const std::uint64_t given = queue.given();
    std::size_t work = 0;
    for (std::size_t left = lines_.size(); left > 0 && queue.given() == given; --left) {
      work += reader_.take_turn(now, std::bind_front(&UdpFeed::take, this));
    }
    read_through_ = reader_.read_through(now);
    return work;
  }

  // A backlog that seems to be read through the present was stamped before the clock was set back.
  [[nodiscard]] bool is_turn_of(const ReceivedDatagram& reply, std::int64_t now) const noexcept {
    return stream_.names_sessions() ||
           (read_through_ < now ? reply.time <= read_through_ : reader_.was_empty_at(now));
  }

  std::size_t read_replies(std::int64_t now) {
    std::size_t work = 0;
    for (bool may_have_more = true; may_have_more && work < 64;) {
      if (waiting_replies_.empty()) {
        const DatagramReceiver::Batch batch = replies_->receive(now);
        waiting_replies_ = batch.datagrams;
        may_have_more = !batch.drained && !batch.datagrams.empty();
      }
      for (; !waiting_replies_.empty(); waiting_replies_ = waiting_replies_.subspan(1), ++work) {
        const ReceivedDatagram& reply = waiting_replies_.front();
        if (!is_turn_of(reply, now)) {
          return work + 1;  // So that the lines are read again at once.
        }
        if (stream_.receive_reply(reply, now) && log_ != nullptr) {
          log_->add_recovered(reply);
        }
      }
    }
    return work;
  }

  bool has_wound_down(std::int64_t now) {
    asked_to_end_ = std::min(asked_to_end_, now);
    // Stamps alone could mislead, if the clock has been set back. Only a flood leaves no choice.
    const bool is_overdue = now > after(asked_to_end_, longest_wind_down);
    if (!reader_.has_caught_up() && (!is_overdue || read_through_ < asked_to_end_)) {
      return false;
    }
    stream_.wind_down();
    return !stream_.holds_packets() || is_overdue;
  }

  void count_drops(std::uint64_t (DatagramReceiver::*drops)() const noexcept) noexcept {
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      drops_[line] = (*lines_[line].*drops)();
    }
  }

  void finish() {
    reader_.flush(std::bind_front(&UdpFeed::take, this));
    count_drops(&DatagramReceiver::drops_in_all);
    stream_.finish(drops_);
    const std::uint64_t drops = drops_[0] + drops_[1];
    // No later packet has shown what they held, unless the other line got further and lost nothing.
    const auto ends_in_drops = [this](std::size_t line) {
      return drops_[line] > lines_[line]->drops_seen();
    };
    bool is_hidden = false;
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      const std::size_t other = lines_.size() - 1 - line;
      is_hidden = is_hidden ||
                  (ends_in_drops(line) && (ends_in_drops(other) || !stream_.is_ahead(other, line)));
    }
    std::uint64_t damaged = 0;
    for (const auto& line : lines_) {
      damaged += line->damaged();
    }
    std::string sentence;
    if (drops > damaged) {
      sentence = fmt::format(
          "the kernel dropped {} packets that were not read in time. Raise ,socket_buffer=, give "
          "the run a core of its own, or add ,on_full=drop to a slow output.",
          drops - damaged);
    }
    if (damaged > 0) {
      sentence += fmt::format("{}{} packets were dropped for bad checksums. Check the cabling.",
                              sentence.empty() ? "" : " ", damaged);
    }
    if (drops > 0 && (is_hidden || !stream_.summary().report.sequenced)) {
      input_->findings.loss(sentence);
    } else if (drops > 0) {
      input_->findings.note(sentence);
    }
  }

  void publish_counters() noexcept {
    const LiveStream::Counts counts = stream_.counts();
    const bool has_b = lines_.size() > 1;
    const std::array<std::uint64_t, counter_names.size()> values{
        stream_.is_up() ? 1U : 0U,
        stream_.packets(0),
        has_b ? stream_.packets(1) : 0,
        counts.messages,
        counts.duplicates,
        counts.gaps,
        counts.missing,
        counts.requests,
        counts.recovered,
        std::max(drops_[0] + drops_[1],
                 lines_.front()->drops_known() + (has_b ? lines_.back()->drops_known() : 0)),
        log_ != nullptr ? log_->dropped() : 0};
    for (std::size_t index = 0; index < values.size(); ++index) {
      counters_[index]->set(values[index]);
    }
  }

  FeedInput* input_;
  bool by_receive_time_;
  Receivers lines_;
  LineReader reader_;
  std::unique_ptr<DatagramReceiver> replies_;
  std::span<const ReceivedDatagram> waiting_replies_;  // Of its last batch.
  LiveStream stream_;
  PacketLog* log_ = nullptr;
  std::vector<Doorbell*> doorbells_;
  std::int64_t read_through_ = 0;
  std::int64_t deadline_ = never;
  std::uint64_t decoded_ = 0;
  std::uint64_t polls_ = 0;
  std::size_t burst_ = 0;
  bool winds_down_ = false;
  std::int64_t asked_to_end_ = never;
  std::array<std::uint64_t, 2> drops_{};
  std::array<Counter*, counter_names.size()> counters_{};
};

}  // namespace

LiveStream* stream_of(InputReader<Trade>& input) noexcept {
  auto* const feed = dynamic_cast<UdpFeed*>(&input);
  return feed != nullptr ? &feed->live_stream() : nullptr;
}

std::unique_ptr<LiveInput> open_udp_feed(FeedInput& input, const TradeSchema& schema,
                                         const UdpFeedOptions& options, Receivers receivers,
                                         RecoveryLink recovery) {
  return std::make_unique<UdpFeed>(input, schema, options, std::move(receivers),
                                   std::move(recovery));
}

std::unique_ptr<LiveInput> open_udp_feed(FeedInput& input, const TradeSchema& schema,
                                         const UdpFeedOptions& options, Receivers receivers) {
  return open_udp_feed(input, schema, options, std::move(receivers), open_recovery(options, input));
}

std::unique_ptr<LiveInput> open_udp_feed(FeedInput& input, const TradeSchema& schema,
                                         const UdpFeedOptions& options, XdpReceivers& xdp) {
  Receivers receivers;
  for (const UdpEndpoint& line : options.lines) {
    receivers.push_back(options.bypasses_kernel ? xdp.open(line, options.socket_buffer)
                                                : open_udp_receiver(line, options.socket_buffer));
  }
  return open_udp_feed(input, schema, options, std::move(receivers));
}

}  // namespace tapeline::feeds
