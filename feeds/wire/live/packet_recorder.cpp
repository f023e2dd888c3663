#include "feeds/wire/live/packet_recorder.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include <fmt/core.h>
#include <pthread.h>

#include "feeds/wire/capture/packet_ring.hpp"

namespace tapeline::feeds {

class PacketRecorder::Feed final : public PacketLog {
 public:
  Feed(std::span<const Address> its_lines, Provenance its_provenance, std::size_t buffer)
      : ring(buffer), lines(its_lines.begin(), its_lines.end()), provenance(its_provenance) {}

  void add(std::size_t line, const ReceivedDatagram& datagram) noexcept override {
    ring.push({datagram.time, static_cast<std::uint8_t>(line), false, datagram.bytes});
  }
  void add_recovered(const ReceivedDatagram& datagram) noexcept override {
    ring.push({datagram.time, 0, true, datagram.bytes});
  }
  [[nodiscard]] std::uint64_t dropped() const noexcept override { return ring.dropped(); }

  PacketRing ring;
  std::vector<Address> lines;
  Provenance provenance;
  /// Replies are addressed to this line, since the other may be dead.
  std::optional<std::size_t> last_heard;
};

PacketRecorder::PacketRecorder(Setup setup)
    : setup_(std::move(setup)), batch_(setup_.is_pcapng), outage_(setup_.outage) {}

PacketRecorder::~PacketRecorder() { is_ending_ = true; }

void PacketRecorder::record(UdpFeedOptions& feed) {
  Provenance provenance = feed.recover ? Provenance::line_with_server : Provenance::line;
  if (feed.from_first) {
    provenance = Provenance::line_from_first;
  }
  feed.open_log = [this, provenance](std::span<const Address> lines) -> PacketLog* {
    return feeds_.emplace_back(std::make_unique<Feed>(lines, provenance, setup_.buffer)).get();
  };
}

void PacketRecorder::start() {
  if (thread_.joinable()) {
    return;
  }
  attempt(&PacketRecorder::open, /*is_last_chance=*/false);
  if (fatal_) {
    std::rethrow_exception(fatal_);
  }
  thread_ = std::jthread(std::bind_front(&PacketRecorder::run, this));
  ::pthread_setname_np(thread_.native_handle(), "raw packets");
}

std::optional<Diagnostic> PacketRecorder::finish() {
  is_ending_ = true;
  thread_ = {};
  // It is left to here, so that a run which fails at its start leaves no file.
  attempt(&PacketRecorder::close, /*is_last_chance=*/true);
  if (fatal_) {
    std::rethrow_exception(fatal_);
  }
  std::uint64_t lost = dropped() + batch_.discard();
  for (const auto& feed : feeds_) {
    feed->ring.look();
    for (; const std::optional<PacketRing::Packet> packet = feed->ring.front(); ++lost) {
      feed->ring.pop(*packet);
    }
  }
  if (const std::optional<Diagnostic>& failure = outage_.failure()) {
    return Diagnostic(
        setup_.outage.name, "",
        fmt::format(
            "this output failed, and lacks {} packets: {} To accept that, pass <<allow-loss>>.",
            lost, failure->cause));
  }
  if (lost > 0) {
    return Diagnostic(setup_.outage.name, "",
                      fmt::format("this output fell behind, and lacks {} packets. Write somewhere "
                                  "faster, raise ,buffer=, or pass <<allow-loss>>.",
                                  lost));
  }
  return std::nullopt;
}

// A live thread cannot wake it without a system call, so it looks for itself.
void PacketRecorder::run(const std::stop_token& stop) {
  while (!stop.stop_requested() && !outage_.failure() && !fatal_) {
    const Clock::time_point next_round = Clock::now() + std::chrono::milliseconds(2);
    attempt(&PacketRecorder::write_rings, /*is_last_chance=*/false);
    tell_of_drops();
    std::this_thread::sleep_until(next_round);
  }
  attempt(&PacketRecorder::write_rings, /*is_last_chance=*/true);
}

void PacketRecorder::attempt(void (PacketRecorder::*action)(), bool is_last_chance) {
  const auto can_retry = [this] { return setup_.fails_alone && (!file_ || file_->can_retry()); };
  try {
    if (!fatal_) {
      outage_.attempt(std::bind_front(action, this), can_retry, is_last_chance);
    }
  } catch (const std::exception&) {
    fatal_ = std::current_exception();
    *setup_.stop = true;
  }
}

void PacketRecorder::open() {
  if (!file_) {
    file_ = setup_.open(is_ending_);
    series_ = dynamic_cast<FileSeries*>(file_.get());
  }
}

// Each round takes what the rings had when it began, so no feed can starve the others.
void PacketRecorder::write_rings() {
  open();
  if (outage_.is_down()) {
    batch_.write_to(*file_);
  }
  using Next = std::pair<std::int64_t, std::size_t>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> earliest;
  const auto queue_up = [&](std::size_t feed) {
    if (const std::optional<PacketRing::Packet> packet = feeds_[feed]->ring.front()) {
      earliest.emplace(packet->time, feed);
    }
  };
  for (std::size_t feed = 0; feed < feeds_.size(); ++feed) {
    feeds_[feed]->ring.look();
    queue_up(feed);
  }
  while (!earliest.empty()) {
    const std::size_t feed = earliest.top().second;
    earliest.pop();
    add_first_of(*feeds_[feed]);
    queue_up(feed);
  }
  if (batch_.packets() > 0) {
    batch_.write_to(*file_);
  }
  if (series_ != nullptr) {
    series_->rotation().pass_time(utc_now());
    rotate_if_due();
  }
}

void PacketRecorder::add_first_of(Feed& feed) {
  const PacketRing::Packet packet = feed.ring.front().value_or(PacketRing::Packet());
  if (batch_.is_full()) {
    batch_.write_to(*file_);
  }
  if (series_ != nullptr) {
    Rotation& rotation = series_->rotation();
    rotation.before_records(rotation.dated(packet.time), series_->size());
    rotate_if_due();
    series_->open_for_records();
  }
  const std::size_t line = packet.is_recovered ? feed.last_heard.value_or(0) : packet.line;
  feed.last_heard = line;
  batch_.add(packet.time, feed.lines[line],
             packet.is_recovered ? Provenance::recovered : feed.provenance, packet.bytes);
  feed.ring.pop(packet);
}

void PacketRecorder::rotate_if_due() {
  const Rotation::Cause cause = series_->close_if_due([this] { batch_.write_to(*file_); });
  if (cause == Rotation::Cause::none) {
    return;
  }
  batch_.begin_file();
  // Read by itself, a later file joins its feeds late.
  for (const auto& feed : feeds_) {
    if (feed->last_heard && feed->provenance == Provenance::line_from_first) {
      feed->provenance = Provenance::line_with_server;
    }
  }
  if (cause != Rotation::Cause::midnight) {
    batch_.write_to(*file_);
  }
}

void PacketRecorder::close() {
  batch_.write_to(*file_);
  file_->finish();
  file_->commit();
}

void PacketRecorder::tell_of_drops() {
  if (const std::uint64_t all = dropped(); all > drops_told_ && Clock::now() >= quiet_until_) {
    drops_told_ = all;
    quiet_until_ = Clock::now() + std::chrono::seconds(10);
    setup_.outage.say(
        ranked(Severity::error,
               {setup_.outage.name,
                {},
                fmt::format("its buffer is full, and it has dropped {} packets so far. The run "
                            "goes on.",
                            all)}));
  }
}

std::uint64_t PacketRecorder::dropped() const noexcept {
  std::uint64_t all = 0;
  for (const auto& feed : feeds_) {
    all += feed->ring.dropped();
  }
  return all;
}

}  // namespace tapeline::feeds
