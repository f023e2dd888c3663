// When a new line speaks, the packets of every line are set aside until its kin are known, and are
// then played on their own clock. The result is that of a receiver that knew its lines all along.

#include "feeds/wire/lines/stream_set.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "feeds/wire/lines/gap_groups.hpp"
#include "feeds/wire/lines/kinship.hpp"
#include "feeds/wire/lines/line_table.hpp"
#include "feeds/wire/lines/open_streams.hpp"

namespace tapeline::feeds {
namespace {

using Phase = Line::Phase;

// The lookahead is reviewed when it reaches either of the first two, which then double.
constexpr std::int64_t first_review_time = 1'000'000'000;
constexpr std::size_t first_review_bytes = std::size_t{1} << 20U;
constexpr unsigned most_doublings = 4;

constexpr std::size_t most_parked_bytes = std::size_t{32} << 20U;
constexpr std::size_t little_parked = 4096;

}  // namespace

class StreamSet::State {
 public:
  State(const Options& options, StreamListener& listener)
      : streams({.gap_wait = options.gap_wait, .longest_lag = options.longest_lag}, listener,
                options.workers),
        waits_for_skew_(options.longest_lag.has_value()),
        captures_(options.captures) {}

  /// Null while every datagram must be taken by itself.
  [[nodiscard]] StreamBatches* open_batches() noexcept {
    return uses_batches && !lookahead_ ? &streams.batches() : nullptr;
  }

  /// Returns false if the datagram must be taken by itself.
  bool add_to_batch(Line& line, std::string_view bytes, const Arrival& arrival, std::int64_t now) {
    if (open_batches() == nullptr || line.phase != Phase::joined || streams.batches().is_full()) {
      return false;
    }
    if (!line.is_dedicated() &&
        (!line.split(bytes, frame_).empty() || OpenStreams::may_be_reply(line, frame_))) {
      return false;
    }
    std::vector<BatchedPacket>& batch = streams.batches().of(*line.stream);
    line.batch = line.is_dedicated() ? &batch : nullptr;
    streams.batches().add(batch, line, bytes, arrival, now);
    return true;
  }

  /// The datagram has its line, if that is known.
  Line* receive(const Address& destination, LineDatagram datagram) {
    while (lookahead_ && lookahead_->is_due(datagram.now, ahead_.bytes())) [[unlikely]] {
      review(datagram.now);
    }
    const bool is_new = datagram.line == nullptr;
    if (is_new ? table.has_ended_line(destination) : datagram.line->phase == Phase::joined) {
      streams.catch_up();
    }
    table.classify(destination, datagram, frame_);
    if (datagram.line == nullptr) {
      return nullptr;
    }
    if (is_new && datagram.line->first) {
      captures_heard_.insert(datagram.arrival.input);
    }
    now_ = datagram.now;
    Line* const own = datagram.line;
    if (GapGroups::may_be_one(*own) && datagram.fault.empty() && !screen_for_answer(datagram)) {
      return own;
    }
    mark_reply(datagram);
    if (datagram.is_reply && datagram.line->phase == Phase::parked && datagram.line->first) {
      ripen(*datagram.line);
    }
    if (datagram.fault.empty() && is_own(frame_) && !hear(*datagram.line)) {
      return own;
    }
    if (lookahead_) [[unlikely]] {
      ahead_.push(datagram);
    } else {
      play(datagram);
    }
    return own;
  }

  void receive_damaged(const Address& destination, std::string_view fault, const Arrival& arrival) {
    receive(destination, {.line = table.find(arrival.input, destination),
                          .fault = fault,
                          .arrival = arrival,
                          .now = std::max(now_, streams.batches().now())});
  }

  void finish() {
    streams.catch_up();
    if (lookahead_) {
      settle(lookahead_->last_resort);
    }
    // Those that are still parked bear no trades, so no harm can come of joining them wrongly.
    for (const Line& line : table.lines()) {
      if (line.phase != Phase::parked || !line.first) {
        continue;
      }
      const bool is_chance_likeness = !line.has_messages && line.malformed > line.packets / 2;
      if (is_chance_likeness) {
        table.disown(line);
      } else {
        ripen(line);
      }
    }
    settle(Evidence::alike);
    for (Line& line : table.lines()) {
      finish_side_channel(line);
    }
    gap_groups_.finish();
    streams.finish();
    table.finish();
  }

  LineTable table;
  OpenStreams streams;
  bool uses_batches = false;

 private:
  struct Lookahead {
    std::int64_t start = 0;
    unsigned doublings = 0;
    Evidence last_resort = Evidence::adjoining;

    [[nodiscard]] bool is_due(std::int64_t now, std::size_t bytes) const noexcept {
      const std::size_t most_bytes = first_review_bytes << doublings;
      return bytes > most_bytes || now > after(start, first_review_time << doublings);
    }
  };

  /// Returns false for an answer that fits no stream.
  bool screen_for_answer(LineDatagram& datagram) {
    if (!datagram.line->first) {
      streams.catch_up();
    }
    if (datagram.is_reply) {
      return true;
    }
    if (!gap_groups_.is_answer(*datagram.line, frame_, now_)) {
      gap_groups_.hear(*datagram.line, frame_, now_);
      return true;
    }
    return redirect_answer(datagram) && split_again(datagram);
  }

  /// Makes a gap group's packet a reply to the line that it serves, or returns false.
  bool redirect_answer(LineDatagram& datagram) {
    Line* const served = gap_groups_.line_served_by(*datagram.line, datagram.now);
    if (served == nullptr) {
      ++datagram.line->unclaimed;
      return false;
    }
    datagram.line = served;
    datagram.is_reply = true;
    if (served->phase == Phase::parked) {
      ripen(*served);
    }
    return true;
  }

  /// The parties that are left when the gap groups among them have been made replies.
  [[nodiscard]] std::vector<Party> gather_feeds() {
    std::vector<Party> parties = gather_parties();
    const auto party_of = [&](const Line& line) {
      return std::ranges::find_if(
          parties, [&](const Party& party) { return std::ranges::count(party.lines, &line) > 0; });
    };
    const std::set<const Line*> groups =
        gap_groups_.judge([&](const Line& group, const Line& feed) {
          return party_of(feed) != parties.end() && disagree(*party_of(group), *party_of(feed));
        });
    if (groups.empty()) {
      return parties;
    }
    for (PacketQueue* const queue : {&parked_, &ahead_}) {
      std::exchange(*queue, {}).for_each([&](LineDatagram datagram) {
        if (!groups.contains(datagram.line) ||
            (split_again(datagram) && is_own(frame_) && redirect_answer(datagram))) {
          queue->push(datagram);
        }
      });
    }
    return gather_parties();
  }

  /// Returns false for a heartbeat that says nothing new about a parked line.
  bool hear(Line& line) {
    const bool is_idle = line.phase == Phase::parked && line.first && frame_.messages.empty() &&
                         frame_.kind == Frame::Kind::data && frame_.sequence == line.last.sequence;
    const bool is_first = !line.first;
    line.hear(frame_, now_);
    if (is_first) [[unlikely]] {
      captures_heard_.insert(line.input);
    }
    if (line.phase == Phase::parked) [[unlikely]] {
      const auto had_its_address = [&](const Line& other) {
        return other.phase != Phase::parked && other.address == line.address;
      };
      if (std::ranges::any_of(frame_.messages, line.transport->is_distinctive) ||
          (is_first && std::ranges::any_of(table.lines(), had_its_address))) {
        ripen(line);
      }
    }
    return !is_idle;
  }

  // Earlier files that have its address may hold its directory.
  void ripen(const Line& line) {
    for (Line& other : table.lines()) {
      if (other.phase == Phase::parked && other.first && other.address == line.address) {
        other.phase = Phase::ripe;
      }
    }
    lookahead_ = lookahead_.value_or(Lookahead{.start = now_});
    newest_ripened_ = now_;
  }

  /// `frame_` is the datagram's.
  void play(const LineDatagram& datagram) {
    streams.expire(datagram.now);
    const Line& line = *datagram.line;
    const bool is_whole = datagram.fault.empty();
    if (line.phase == Phase::joined || (is_whole && frame_.kind == Frame::Kind::retransmission)) {
      streams.receive(datagram, frame_);
    } else if (line.first && (!is_whole || is_own(frame_))) {
      park(datagram);
    }
  }

  void park(const LineDatagram& datagram) {
    LineDatagram kept = datagram;
    kept.bytes = kept.fault.empty() ? kept.bytes : "";
    datagram.line->parked_bytes += parked_.push(kept);
    if (parked_.bytes() <= most_parked_bytes || lookahead_) {
      return;
    }
    for (const Line& line : table.lines()) {
      if (line.phase == Phase::parked && line.parked_bytes > little_parked) {
        ripen(line);
      }
    }
    if (lookahead_) {
      lookahead_->last_resort = Evidence::alike;
    }
  }

  void review(std::int64_t now) {
    Lookahead& lookahead = *lookahead_;
    streams.catch_up();
    // A line that has only just spoken must have its turn to be echoed, whoever began the wait.
    const bool is_fresh = now < after(newest_ripened_, first_review_time / 100);
    if (lookahead.doublings == most_doublings) {
      settle(lookahead.last_resort);
    } else if (is_fresh || awaits_a_capture() || gap_groups_.needs_time(now) ||
               !settle_if_closed()) {
      ++lookahead.doublings;
    }
  }

  // A capture whose clock is slow begins later than the messages that it holds. The next file at a
  // known address starts no stream, so it does not wait.
  [[nodiscard]] bool awaits_a_capture() {
    if (!waits_for_skew_ || captures_heard_.size() >= captures_) {
      return false;
    }
    const std::vector<Line*> joined = lines_in(Phase::joined);
    return std::ranges::any_of(lines_in(Phase::ripe), [&](const Line* line) {
      return std::ranges::find(joined, line->address, &Line::address) == joined.end();
    });
  }

  bool settle_if_closed() {
    const std::vector<Party> parties = gather_feeds();
    const Kinship kinship = find_kin(parties, lines_in(Phase::parked), Evidence::distinctive);
    // A line that lacks messages may have a twin that is stamped later, and has yet to speak.
    const auto awaits_a_twin = [&](const std::vector<std::size_t>& family) {
      const Party& party = parties[family.front()];
      return family.size() == 1 && party.stream == nullptr && party.lines.front()->has_lacked;
    };
    if (kinship.open || (waits_for_skew_ && std::ranges::any_of(kinship.families, awaits_a_twin))) {
      return false;
    }
    apply(parties, kinship);
    return true;
  }

  void settle(Evidence evidence) {
    const std::vector<Party> parties = gather_feeds();
    apply(parties, find_kin(parties, {}, evidence));
  }

  [[nodiscard]] std::vector<Line*> lines_in(Phase phase) {
    std::vector<Line*> lines;
    for (Line& line : table.lines()) {
      if (line.phase == phase) {
        lines.push_back(&line);
      }
    }
    return lines;
  }

  [[nodiscard]] std::vector<Party> gather_parties() {
    streams.catch_up();
    const std::vector<Line*> ripe = lines_in(Phase::ripe);
    std::vector<Party> parties;
    for (Stream& stream : streams.all()) {
      // Comparing each day's lines with all earlier days would cost the square of the days.
      if (std::ranges::count(ripe, &stream.transport(), &Line::transport) > 0 &&
          (!stream.is_retired() || may_revive(stream.lines(), ripe))) {
        parties.push_back({stream.lines(), &stream, stream.arbiter().sightings()});
      }
    }
    for (Line* const line : ripe) {
      parties.push_back({.lines = {line}});
    }
    std::map<const Line*, Party*> party_of;
    for (Party& party : parties) {
      for (const Line* const line : party.lines) {
        party_of[line] = &party;
      }
    }
    const auto see = [&](const LineDatagram& datagram) {
      const auto party = party_of.find(datagram.line);
      if (party != party_of.end() && split_again(datagram) && is_own(frame_)) {
        party->second->see(frame_);
      }
    };
    parked_.for_each(see);
    ahead_.for_each(see);
    std::ranges::for_each(parties, &Party::sort_sightings);
    return parties;
  }

  void apply(const std::vector<Party>& parties, const Kinship& kinship) {
    for (const std::vector<std::size_t>& family : kinship.families) {
      Stream* const stream = parties[family.front()].stream;
      std::vector<Line*> lines;
      for (const std::size_t party : std::span(family).subspan(stream == nullptr ? 0 : 1)) {
        lines.push_back(parties[party].lines.front());
      }
      // Read by itself, a line that has come too late still gives its trades, which are then
      // paired.
      const auto is_too_late = [&](const Line* line) { return stream->is_too_late_for(*line); };
      if (stream == nullptr || std::ranges::any_of(lines, is_too_late)) {
        streams.open(std::move(lines));
      } else {
        std::ranges::for_each(lines, [&](Line* line) { stream->join(*line); });
      }
    }
    lookahead_.reset();
    const PacketQueue parked = std::exchange(parked_, {});
    const PacketQueue ahead = std::exchange(ahead_, {});
    for (Line& line : table.lines()) {
      line.parked_bytes = 0;
    }
    const auto play_again = [this](const LineDatagram& datagram) {
      split_again(datagram);
      play(datagram);
    };
    parked.for_each(play_again);
    ahead.for_each(play_again);
  }

  bool split_again(const LineDatagram& datagram) {
    const bool is_whole =
        datagram.fault.empty() && datagram.line->split(datagram.bytes, frame_).empty();
    mark_reply(datagram);
    return is_whole;
  }

  // Only Pillar's own packets say that they are retransmissions.
  void mark_reply(const LineDatagram& datagram) noexcept {
    if (datagram.is_reply && is_own(frame_)) {
      frame_.kind = frame_.messages.empty() ? Frame::Kind::aside : Frame::Kind::retransmission;
    }
  }

  /// For an address that has carried only refreshes or retransmissions.
  void finish_side_channel(Line& line) {
    if (line.first) {
      return;
    }
    const bool is_alone = std::ranges::none_of(
        table.lines(), [&](const Line& other) { return other.first && other.is_in(line.input); });
    if (line.unclaimed > 0) {
      std::string sentence =
          fmt::format("{} retransmitted packets to {} fit no stream, and were not read.",
                      line.unclaimed, line.address.text());
      if (streams.all().empty()) {
        line.input->findings.loss(sentence + " Add the channel's capture, or pass <<allow-loss>>.");
      } else {
        line.input->findings.note(std::move(sentence));
      }
    }
    if (is_alone) {
      streams.open({&line});
    }
  }

  bool waits_for_skew_;
  std::size_t captures_;
  std::set<const FeedInput*> captures_heard_;
  GapGroups gap_groups_{table.lines()};
  Frame frame_;
  std::int64_t now_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t newest_ripened_ = 0;
  std::optional<Lookahead> lookahead_;
  PacketQueue ahead_;
  PacketQueue parked_;
};

StreamSet::StreamSet(const Options& options, StreamListener& listener)
    : state_(std::make_unique<State>(options, listener)) {}

StreamSet::~StreamSet() = default;

void StreamSet::use_batches() noexcept { state_->uses_batches = true; }

Line* StreamSet::receive(const Address& destination, std::string_view datagram,
                         const Arrival& arrival, std::int64_t now) {
  Line* line = state_->table.find(arrival.input, destination);
  if (line == nullptr) {
    line = state_->receive(destination, {.bytes = datagram, .arrival = arrival, .now = now});
    open_batches_ = state_->open_batches();
  } else {
    receive(*line, datagram, arrival, now);
  }
  return line;
}

void StreamSet::examine(Line& line, std::string_view datagram, Arrival arrival, std::int64_t now) {
  if (!state_->add_to_batch(line, datagram, arrival, now)) {
    state_->receive(line.address,
                    {.line = &line, .bytes = datagram, .arrival = arrival, .now = now});
  }
  open_batches_ = state_->open_batches();
}

void StreamSet::receive_reply(const Address& destination, std::string_view datagram,
                              const Arrival& arrival, std::int64_t now) {
  Line* const line = state_->table.find(arrival.input, destination);
  state_->receive(
      destination,
      {.line = line, .bytes = datagram, .arrival = arrival, .now = now, .is_reply = true});
  open_batches_ = state_->open_batches();
}

void StreamSet::receive_damaged(const Address& destination, std::string_view fault,
                                const Arrival& arrival) {
  state_->receive_damaged(destination, fault, arrival);
  open_batches_ = state_->open_batches();
}

void StreamSet::end_capture(const FeedInput& input) { state_->table.end_capture(input); }

void StreamSet::start() { state_->streams.batches().start(); }

void StreamSet::wait() noexcept { state_->streams.batches().wait(); }

void StreamSet::catch_up() { state_->streams.catch_up(); }

void StreamSet::finish() { state_->finish(); }

std::size_t StreamSet::size() const noexcept { return state_->streams.all().size(); }

StreamReport StreamSet::report(std::size_t stream) const {
  return state_->streams.all()[stream].report();
}

std::int64_t StreamSet::last_heard(std::size_t stream) const {
  return state_->streams.all()[stream].last_line().last.now;
}

Frame::Session StreamSet::first_session(std::size_t stream) const {
  return state_->streams.all()[stream].first_line().first.value_or(Line::Mark()).session;
}

std::uint64_t StreamSet::skipped(const FeedInput& input) const noexcept {
  return state_->table.skipped(input);
}

}  // namespace tapeline::feeds
