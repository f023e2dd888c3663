#include "feeds/wire/streams/capture_feed.hpp"

#include <algorithm>
#include <deque>
#include <exception>
#include <limits>
#include <optional>
#include <tuple>

#include <fmt/core.h>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/clock_lead.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/capture/datagrams.hpp"
#include "feeds/wire/capture/skipped_packets.hpp"
#include "feeds/wire/lines/stream_set.hpp"
#include "feeds/wire/streams/packet_interleaver.hpp"
#include "feeds/wire/streams/stream_decoder.hpp"

namespace tapeline::feeds {
namespace {

// A round is worth spreading over the CPUs, and its packets are still in the cache.
constexpr std::size_t packets_in_a_round = 16384;
constexpr std::size_t packets_unbatched = 256;

/// One stream's decoder, and what it has given that has not been shown.
struct alignas(64) Decoding {
  /// What one call to the decoder gave.
  struct Yield {
    Turn turn;
    std::int64_t now = 0;
    std::int64_t progress = 0;
    std::uint32_t stream = 0;
    std::uint32_t trades = 0;
  };

  Decoding(const Transport& transport, const Address& address, FeedInput& input,
           const TradeSchema& schema, std::uint32_t stream, Postponed& its_postponed)
      : decoder(transport, address, input, schema, queue, stream), postponed(&its_postponed) {
    decoder.tell_through(its_postponed);
  }

  [[gnu::noinline]] void decode_watched(const Delivery& delivery) {
    decoder.decode(delivery, event_times);
    watcher->on_messages(delivery, event_times);
  }

  TradeQueue queue;
  StreamDecoder decoder;
  const Postponed* postponed;
  StreamWatcher* watcher = nullptr;
  std::vector<Yield> yields;
  std::uint64_t yielded = 0;  ///< How many trades have been in a Yield.
  ClockLead clock;
  std::vector<std::int64_t> event_times;
};

StreamSet::Options line_options(const CaptureFeed::Options& options,
                                std::span<const Capture> captures) {
  // A user's own code is promised one thread.
  const bool has_own_protocol = std::ranges::any_of(
      captures, [](const Capture& one) { return one.input->options.own_protocol != nullptr; });
  StreamSet::Options of_lines{.gap_wait = options.gap_wait,
                              .captures = captures.size(),
                              .workers = has_own_protocol ? nullptr : options.workers};
  if (options.waits == CaptureFeed::Waits::as_live) {
    of_lines.longest_lag.reset();
  }
  return of_lines;
}

}  // namespace

class CaptureFeed::State final : public StreamListener {
 public:
  State(std::span<const Capture> captures, const TradeSchema& schema, const Options& options)
      : packets(captures, options.workers),
        schema_(&schema),
        lines_(line_options(options, captures), *this) {}

  /// With no observer, the trades go to `queue`. What was found before a failure comes before it.
  Flow step(const Observer* observer) {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (ended_) {
      return Flow::end;
    }
    observer_ = observer;
    return take_round();
  }

  void on_open(std::size_t stream, const Transport& transport, FeedInput& input,
               const Address& address, Postponed& postponed) override {
    streams.push_back(std::make_unique<Decoding>(transport, address, input, *schema_,
                                                 static_cast<std::uint32_t>(stream), postponed));
    streams.back()->watcher = watcher_of(stream);
  }

  StreamWatcher* watcher_of(std::size_t stream) override {
    return watchers ? watchers(stream) : nullptr;
  }

  void on_upcoming(std::size_t stream,
                   std::span<const std::string_view> messages) noexcept override {
    streams[stream]->decoder.prefetch(messages);
  }

  void on_messages(std::size_t stream, const Delivery& delivery, std::int64_t now) override {
    Decoding& its = *streams[stream];
    if (its.watcher == nullptr) [[likely]] {
      its.decoder.decode(delivery);
    } else {
      its.decode_watched(delivery);
    }
    yield(stream, now);
  }

  [[nodiscard]] bool is_close(std::size_t stream, std::string_view message) const override {
    return streams[stream]->decoder.is_close(message);
  }

  void on_session_start(std::size_t stream, const Frame::Session& name) override {
    streams[stream]->decoder.on_session_start(name);
    yield(stream);
  }

  void on_session_end(std::size_t stream) override {
    streams[stream]->decoder.on_session_end();
    yield(stream);
  }

  void on_gap(std::size_t stream) override { streams[stream]->decoder.on_gap(); }

  void on_loss(std::size_t stream, const Status& loss) override {
    streams[stream]->decoder.report(loss);
    yield(stream);
  }

  void on_caught_up(Turn failed_at) override {
    yields_.clear();
    for (const std::unique_ptr<Decoding>& stream : streams) {
      yields_.insert(yields_.end(), stream->yields.begin(), stream->yields.end());
      stream->yields.clear();
    }
    std::ranges::stable_sort(yields_, {}, &Decoding::Yield::turn);
    for (const Decoding::Yield& one : yields_) {
      if (one.turn <= failed_at) {
        show(one);
      }
    }
  }

  /// The streams stand still from now until the next step.
  [[nodiscard]] const StreamSet& lines() noexcept {
    lines_.wait();
    tally_before_round_.reset();
    return lines_;
  }

  [[nodiscard]] Tally tally() const noexcept {
    if (tally_before_round_) {
      return *tally_before_round_;
    }
    Tally total;
    for (const std::unique_ptr<Decoding>& stream : streams) {
      total += stream->decoder.outlet().tally();
    }
    return total;
  }

  [[nodiscard]] CaptureSummary summary(std::size_t capture) {
    CaptureTap& tap = packets.tap(capture);
    CaptureSummary summary = tap.summary();
    summary.of_no_feed = std::min(lines().skipped(tap.input()), summary.of_feeds);
    summary.of_feeds -= summary.of_no_feed;
    return summary;
  }

  PacketInterleaver packets;
  TradeQueue queue;
  std::vector<std::unique_ptr<Decoding>> streams;
  std::function<StreamWatcher*(std::size_t stream)> watchers;

 private:
  static constexpr std::int64_t no_time = std::numeric_limits<std::int64_t>::min();

  // The caller uses the trades of one round while the streams decode the next.
  Flow take_round() {
    const bool was_decoding = std::exchange(tally_before_round_, std::nullopt).has_value();
    lines_.catch_up();
    packets.recycle();
    wants_progress_ = observer_ != nullptr;
    // Statuses are posted as they are decoded, so their order would depend on the batches.
    const bool batches = schema_->statuses == nullptr;
    if (batches) {
      lines_.use_batches();
    }
    Read dealt{0, Flow::data};
    try {
      dealt = packets.deal(lines_, batches ? packets_in_a_round : packets_unbatched);
    } catch (const FeedError&) {
      failure_ = std::current_exception();
    }
    if (batches && dealt.flow == Flow::data && !failure_) {
      tally_before_round_ = tally();
      lines_.start();
      return Flow::data;
    }
    lines_.catch_up();
    if (dealt.flow == Flow::end) {
      finish();
    }
    return dealt.flow == Flow::wait && dealt.size == 0 && !was_decoding ? Flow::wait : Flow::data;
  }

  /// With no time, it tells of nothing but trades: a decoder may have held some back.
  void yield(std::size_t stream, std::int64_t now = no_time) {
    Decoding& its = *streams[stream];
    const auto trades = static_cast<std::uint32_t>(its.queue.given() - its.yielded);
    if (trades == 0 && (!wants_progress_ || now == no_time)) {
      return;
    }
    its.yielded = its.queue.given();
    const Decoding::Yield one{its.postponed->turn, now, its.decoder.outlet().progress(),
                              static_cast<std::uint32_t>(stream), trades};
    its.postponed->is_on ? its.yields.push_back(one) : show(one);
  }

  void show(const Decoding::Yield& one) {
    Decoding& its = *streams[one.stream];
    const std::span<const Trade> trades = its.queue.waiting().first(one.trades);
    now_ = std::max(now_, one.now);
    if (observer_ != nullptr) {
      (*observer_)({one.stream, now_, trades, one.progress, clock_lead_of(its, trades)});
    } else {
      queue.push(trades);
    }
    its.queue.drop(trades.size());
  }

  static std::chrono::nanoseconds clock_lead_of(Decoding& its, std::span<const Trade> trades) {
    for (const Trade& trade : trades) {
      if (trade.knows(TradeField::ts_recv) && its.clock.observe(trade.ts_event, trade.ts_recv)) {
        its.decoder.outlet().note(its.decoder.address().text() + ": " +
                                  describe_clock_lead(its.clock.lead()));
      }
    }
    return its.clock.lead();
  }

  // A sorter has passed the streams that ended a moment before the last, and would have to start
  // again for their many quotes. None is withdrawn so soon, so they can as well come at the end.
  void end_quotes() {
    std::vector<StreamEnd> ends;
    ends.reserve(streams.size());
    StreamEnd last{no_time, no_time};
    for (std::size_t stream = 0; stream < streams.size(); ++stream) {
      ends.push_back(streams[stream]->decoder.outlet().end_if_heard(lines_.last_heard(stream)));
      last = {std::max(last.ts_event, ends.back().ts_event),
              std::max(last.ts_recv, ends.back().ts_recv)};
    }
    for (std::size_t stream = 0; stream < streams.size(); ++stream) {
      const bool is_near = last.ts_event <= after(ends[stream].ts_event, usual_silence.count());
      streams[stream]->decoder.end_quotes(ends[stream], is_near ? last : ends[stream]);
      yield(stream);
    }
  }

  void finish() {
    ended_ = true;
    lines_.finish();
    packets.recycle();
    for (std::size_t stream = 0; stream < streams.size(); ++stream) {
      streams[stream]->decoder.finish(lines_.last_heard(stream));
      yield(stream);
    }
    end_quotes();
    for (std::size_t capture = 0; capture < packets.size(); ++capture) {
      add_findings(packets.tap(capture), summary(capture));
    }
  }

  static void add_findings(const CaptureTap& tap, const CaptureSummary& summary) {
    Findings& findings = tap.input().findings;
    if (summary.not_udp > 0) {
      findings.note(fmt::format("packets that are not UDP were skipped ({}).", summary.not_udp));
    }
    if (summary.packets == 0) {
      findings.note("the capture is empty.");
    } else if (summary.of_feeds == 0) {
      findings.loss(
          fmt::format("none of its packets is of a known feed, so it gave no trades.{} Leave it "
                      "out, or pass <<allow-loss>>.",
                      tap.explanation()));
    }
  }

  const TradeSchema* schema_;
  const Observer* observer_ = nullptr;
  bool wants_progress_ = false;
  std::vector<Decoding::Yield> yields_;
  std::optional<Tally> tally_before_round_;  // While the streams are at work.
  std::int64_t now_ = 0;                     // Of the latest messages.
  std::exception_ptr failure_;
  bool ended_ = false;
  StreamSet lines_;  // Last, so that its tasks end first.
};

CaptureFeed::CaptureFeed(std::span<const Capture> captures, const TradeSchema& schema,
                         const Options& options)
    : state_(std::make_unique<State>(captures, schema, options)) {}

CaptureFeed::~CaptureFeed() = default;

void CaptureFeed::watch(std::function<StreamWatcher*(std::size_t stream)> watcher_of) {
  state_->watchers = std::move(watcher_of);
}

Read CaptureFeed::read(std::span<Trade> trades) {
  while (state_->queue.waiting().empty()) {
    if (const Flow flow = state_->step(nullptr); flow != Flow::data) {
      return {0, flow};
    }
  }
  return {state_->queue.take(trades), Flow::data};
}

Flow CaptureFeed::step(const Observer& observer) { return state_->step(&observer); }

int CaptureFeed::descriptor() const noexcept { return state_->packets.descriptor(); }

Tally CaptureFeed::tally() const noexcept { return state_->tally(); }

bool CaptureFeed::ranks_before(std::size_t first, std::size_t second) const noexcept {
  const auto rank = [this](std::size_t stream) {
    const StreamDecoder& decoder = state_->streams[stream]->decoder;
    return std::tuple(decoder.outlet().input().number, decoder.address(), stream);
  };
  return rank(first) < rank(second);
}

std::size_t CaptureFeed::stream_count() const noexcept { return state_->streams.size(); }

std::vector<StreamSummary> CaptureFeed::streams() const {
  std::vector<StreamSummary> streams;
  const StreamSet& lines = state_->lines();
  for (const std::unique_ptr<Decoding>& stream : state_->streams) {
    const StreamDecoder& decoder = stream->decoder;
    streams.push_back({.input = decoder.outlet().input().number,
                       .address = decoder.address(),
                       .protocol = decoder.protocol_name(),
                       .tally = decoder.outlet().tally(),
                       .report = lines.report(streams.size())});
  }
  return streams;
}

CaptureSummary CaptureFeed::summary(std::size_t capture) const { return state_->summary(capture); }

void CaptureFeed::require_a_feed() const {
  for (std::size_t capture = 0; capture < state_->packets.size() && stream_count() == 0;
       ++capture) {
    CaptureTap& tap = state_->packets.tap(capture);
    const std::uint64_t packets = tap.summary().packets;
    if (packets == 0) {
      continue;
    }
    const FeedInput& input = tap.input();
    std::string message = fmt::format(
        "{}: none of its {} packets is of a known feed{}.{} To merge the packets themselves, name "
        "a .pcap or .pcapng output.",
        input.name, packets,
        input.options.feed || input.options.stream ? " that feed= and stream= allow" : "",
        tap.explanation());
    for (const Diagnostic& note : input.findings.notes()) {
      message += " Also, " + note.unworded();
    }
    throw FeedError(message);
  }
}

}  // namespace tapeline::feeds
