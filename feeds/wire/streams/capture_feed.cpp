#include "feeds/wire/streams/capture_feed.hpp"

#include <algorithm>
#include <deque>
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

/// The datagrams of one capture, and the count of what else it holds.
struct Tap {
  explicit Tap(FeedInput& its_input) : input(&its_input) {}

  void count(const DissectedPacket& packet) noexcept {
    ++summary.packets;
    if (packet.timed) {
      summary.first_time = std::min(summary.first_time.value_or(packet.time), packet.time);
      summary.last_time = std::max(summary.last_time.value_or(packet.time), packet.time);
    }
  }

  FeedInput* input;
  SkippedPackets skipped;
  CaptureSummary summary;
  std::uint64_t datagrams = 0;
};

}  // namespace

class CaptureFeed::State final : public StreamListener {
 public:
  State(std::span<const Capture> captures, const TradeSchema& schema,
        const StreamSet::Options& options)
      : packets(captures), lines(options, *this), schema_(&schema) {
    for (const Capture& capture : captures) {
      taps.emplace_back(*capture.input);
    }
  }

  Flow step(const Observer* observer) {
    constexpr std::size_t packets_at_once = 256;
    observer_ = observer;
    for (std::size_t count = 0; count < packets_at_once && !ended_; ++count) {
      const PacketInterleaver::Next next = packets.next();
      if (next.flow == Flow::wait) {
        return count > 0 ? Flow::data : Flow::wait;
      }
      if (next.flow == Flow::end) {
        finish();
        return Flow::data;
      }
      receive(taps[next.capture], *next.packet, next.now);
    }
    return ended_ ? Flow::end : Flow::data;
  }

  void on_open(std::size_t stream, const Transport& transport, FeedInput& input,
               const Address& address) override {
    decoders.emplace_back(transport, address, input, *schema_, queue,
                          static_cast<std::uint32_t>(stream));
  }

  void on_messages(std::size_t stream, const Delivery& delivery, std::int64_t now) override {
    now_ = now;
    decoders[stream].decode(delivery);
    show(stream);
  }

  void on_session_start(std::size_t stream, const Frame::Session& name) override {
    decoders[stream].on_session_start(name);
    show_any_trades(stream);
  }
  void on_session_end(std::size_t stream) override {
    decoders[stream].on_session_end();
    show_any_trades(stream);
  }
  void on_gap(std::size_t stream) override { decoders[stream].on_gap(); }
  void on_loss(std::size_t stream, const Status& loss) override {
    decoders[stream].report(loss);
    show_any_trades(stream);
  }

  [[nodiscard]] CaptureSummary summary(std::size_t capture) const {
    const Tap& tap = taps[capture];
    CaptureSummary summary = tap.summary;
    summary.format = packets.reader(capture).description();
    summary.of_no_feed = std::min(lines.skipped(*tap.input), tap.datagrams);
    summary.of_feeds = tap.datagrams - summary.of_no_feed;
    return summary;
  }

  PacketInterleaver packets;
  std::deque<Tap> taps;
  StreamSet lines;
  TradeQueue queue;
  std::deque<StreamDecoder> decoders;

 private:
  void show(std::size_t stream) {
    if (observer_ != nullptr) {
      (*observer_)({stream, now_, queue.waiting(), decoders[stream].outlet().progress(),
                    clock_lead_of(stream)});
      queue.clear();
    }
  }

  /// A decoder may have held some back until it knew its feed.
  void show_any_trades(std::size_t stream) {
    if (!queue.waiting().empty()) {
      show(stream);
    }
  }

  void receive(Tap& tap, const DissectedPacket& packet, std::int64_t now) {
    tap.count(packet);
    const Datagram& datagram = packet.datagram;
    const Arrival arrival{packet.time, packet.timed, tap.input, packet.offset};
    if (datagram.kind == Datagram::Kind::udp) [[likely]] {
      ++tap.datagrams;
      lines.receive(datagram.destination, datagram.payload, arrival, now);
      return;
    }
    tap.skipped.add(packet);
    if (datagram.kind == Datagram::Kind::malformed) {
      ++tap.datagrams;
      lines.receive_damaged(datagram.destination, datagram.fault, arrival);
    } else if (datagram.kind != Datagram::Kind::fragment) {
      ++tap.summary.not_udp;
      if (datagram.kind == Datagram::Kind::unknown_link) {
        tap.input->findings.loss(
            fmt::format("packets of link type {} cannot be read, and may hold trades. Capture on "
                        "Ethernet, or pass <<allow-loss>>.",
                        packet.interface->link_type));
      }
    }
  }

  std::chrono::nanoseconds clock_lead_of(std::size_t stream) {
    clock_leads_.resize(decoders.size());
    ClockLead& clock = clock_leads_[stream];
    for (const Trade& trade : queue.waiting()) {
      if (trade.knows(TradeField::ts_recv) && clock.observe(trade.ts_event, trade.ts_recv)) {
        decoders[stream].outlet().input().findings.note(decoders[stream].address().text() + ": " +
                                                        describe_clock_lead(clock.lead()));
      }
    }
    return clock.lead();
  }

  void finish() {
    ended_ = true;
    lines.finish();
    for (std::size_t stream = 0; stream < decoders.size(); ++stream) {
      decoders[stream].finish();
      show_any_trades(stream);
    }
    for (std::size_t capture = 0; capture < taps.size(); ++capture) {
      add_findings(taps[capture], summary(capture));
    }
  }

  static void add_findings(const Tap& tap, const CaptureSummary& summary) {
    Findings& findings = tap.input->findings;
    if (summary.not_udp > 0) {
      findings.note(fmt::format("packets that are not UDP were skipped ({}).", summary.not_udp));
    }
    if (summary.packets == 0) {
      findings.note("the capture is empty.");
    } else if (summary.of_feeds == 0) {
      findings.loss(
          fmt::format("none of its packets is of a known feed, so it gave no trades.{} Leave it "
                      "out, or pass <<allow-loss>>.",
                      tap.skipped.explanation(summary.packets)));
    }
  }

  const TradeSchema* schema_;
  const Observer* observer_ = nullptr;
  std::vector<ClockLead> clock_leads_;
  std::int64_t now_ = 0;  // Of the latest messages.
  bool ended_ = false;
};

CaptureFeed::CaptureFeed(std::span<const Capture> captures, const TradeSchema& schema,
                         std::chrono::nanoseconds gap_wait, Waits waits) {
  StreamSet::Options options{.gap_wait = gap_wait, .captures = captures.size()};
  if (waits == Waits::as_live) {
    options.longest_lag.reset();
  }
  state_ = std::make_unique<State>(captures, schema, options);
}

CaptureFeed::~CaptureFeed() = default;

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

Tally CaptureFeed::tally() const noexcept {
  Tally total;
  for (const StreamDecoder& decoder : state_->decoders) {
    total += decoder.outlet().tally();
  }
  return total;
}

bool CaptureFeed::ranks_before(std::size_t first, std::size_t second) const noexcept {
  const auto rank = [this](std::size_t stream) {
    const StreamDecoder& decoder = state_->decoders[stream];
    return std::tuple(decoder.outlet().input().number, decoder.address(), stream);
  };
  return rank(first) < rank(second);
}

std::size_t CaptureFeed::stream_count() const noexcept { return state_->decoders.size(); }

std::vector<StreamSummary> CaptureFeed::streams() const {
  std::vector<StreamSummary> streams;
  for (const StreamDecoder& decoder : state_->decoders) {
    streams.push_back({.input = decoder.outlet().input().number,
                       .address = decoder.address(),
                       .protocol = decoder.protocol_name(),
                       .tally = decoder.outlet().tally(),
                       .report = state_->lines.report(streams.size())});
  }
  return streams;
}

CaptureSummary CaptureFeed::summary(std::size_t capture) const { return state_->summary(capture); }

void CaptureFeed::require_a_feed() const {
  const auto tap =
      std::ranges::find_if(state_->taps, [](const Tap& one) { return one.summary.packets > 0; });
  if (tap == state_->taps.end() || !state_->decoders.empty()) {
    return;
  }
  std::string message = fmt::format(
      "{}: none of its {} packets is of a known feed{}.{} To merge the packets themselves, name a "
      ".pcap or .pcapng output.",
      tap->input->name, tap->summary.packets,
      tap->input->options.feed || tap->input->options.stream ? " that feed= and stream= allow" : "",
      tap->skipped.explanation(tap->summary.packets));
  for (const Diagnostic& note : tap->input->findings.notes()) {
    message += " Also, " + note.unworded();
  }
  throw FeedError(message);
}

}  // namespace tapeline::feeds
