#include "feeds/wire/capture/datagram_reader.hpp"

#include <new>
#include <utility>

#include <fmt/core.h>

namespace tapeline::feeds {

DatagramReader::DatagramReader(FeedInput& input, ByteWindow& bytes)
    : input_(&input), capture_(open_capture(input, bytes)) {}

const DissectedPacket& DatagramReader::take() {
  if (ahead_.empty()) [[likely]] {
    dissect_next(taken_);
  } else {
    taken_ = std::move(ahead_.front());
    ahead_.pop_front();
    bytes_ahead_ -= sizeof(Entry) + taken_.copy.size();
    taken_.packet.datagram.payload = taken_.copy;
  }
  if (taken_.suspect) [[unlikely]] {
    Datagram& datagram = taken_.packet.datagram;
    if (ChecksumJudge::needs_more(*taken_.suspect)) {
      datagram.payload = taken_.copy = std::string(datagram.payload);
      read_ahead_for(*taken_.suspect);
    }
    judge_.judge(*taken_.suspect, datagram);
  }
  return taken_.packet;
}

Flow DatagramReader::refill() {
  const Flow flow = read_batch();
  if (flow == Flow::end) {
    judge_.report(input_->findings);
    if (const std::uint64_t incomplete = finder_.incomplete(); incomplete > 0) {
      input_->findings.note(
          fmt::format("datagrams with a fragment missing were skipped ({}).", incomplete));
    }
  }
  return flow;
}

Flow DatagramReader::read_batch() {
  const Read got = capture_->read(batch_);
  unread_ = std::span(batch_).first(got.size);
  return got.flow;
}

[[gnu::always_inline]] inline void DatagramReader::dissect_next(Entry& entry) {
  const CapturedPacket& packet = unread_.front();
  unread_ = unread_.subspan(1);
  // It is built in place, because a copy would stall on the narrow stores that have just filled it.
  new (&entry.packet) DissectedPacket{packet.time, packet.timed, packet.interface, packet.offset,
                                      finder_.find(packet)};
  entry.suspect.reset();
  if (entry.packet.datagram.kind == Datagram::Kind::udp) [[likely]] {
    judge_.witness(entry.packet.datagram, entry.suspect);
  }
}

void DatagramReader::read_ahead_for(const ChecksumJudge::Suspect& suspect) {
  while (bytes_ahead_ < most_bytes_ahead && ChecksumJudge::needs_more(suspect) &&
         (!unread_.empty() || read_batch() == Flow::data)) {
    Entry& entry = ahead_.emplace_back();
    dissect_next(entry);
    entry.copy = entry.packet.datagram.payload;
    bytes_ahead_ += sizeof(Entry) + entry.copy.size();
  }
}

}  // namespace tapeline::feeds
