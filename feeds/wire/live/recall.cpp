#include "feeds/wire/live/recall.hpp"

#include <map>
#include <utility>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/capture/datagram_reader.hpp"
#include "feeds/wire/capture/provenance.hpp"

namespace tapeline::feeds {
namespace {

using LinesByAddress = std::map<Address, std::pair<LiveStream*, std::size_t>>;

void recall_file(const std::string& path, const LinesByAddress& lines) {
  constexpr std::size_t magic_size = 24;
  FeedInput input{path};
  BlockPool pool;
  ByteWindow bytes(decompressed(open_file(path, Hold::open), path, BlockPool::default_block_size),
                   pool);
  while (bytes.bytes().size() < magic_size && bytes.extend() == Flow::data) {
  }
  // A run may be killed before it has written anything.
  if (bytes.bytes().size() < magic_size) {
    return;
  }
  if (recognise_capture(bytes.bytes()) != Likeness::yes) {
    throw FeedError(path, "it is no capture.");
  }
  for (DatagramReader reader(input, bytes); reader.peek() == Flow::data;) {
    const DissectedPacket& packet = reader.take();
    const auto found = lines.find(packet.datagram.destination);
    if (packet.datagram.kind == Datagram::Kind::udp && found != lines.end()) {
      const auto [stream, line] = found->second;
      const bool is_reply = provenance_of(packet.datagram.source) == Provenance::recovered;
      stream->recall(is_reply ? std::nullopt : std::optional(line),
                     {packet.datagram.payload, packet.time});
    }
  }
}

}  // namespace

std::vector<Diagnostic> recall_packets(std::span<const std::string> paths,
                                       std::span<LiveStream* const> streams) {
  LinesByAddress lines;
  for (LiveStream* const stream : streams) {
    for (std::size_t line = 0; line < stream->addresses().size(); ++line) {
      lines.try_emplace(stream->addresses()[line], stream, line);
    }
  }
  std::vector<Diagnostic> notes;
  for (const std::string& path : paths) {
    try {
      recall_file(path, lines);
    } catch (const FeedError& error) {
      notes.push_back(ranked(Severity::warning, error.diagnostic()));
      notes.back().cause += " The books are rebuilt without the rest of it.";
    }
  }
  for (LiveStream* const stream : streams) {
    stream->end_recall();
  }
  return notes;
}

}  // namespace tapeline::feeds
