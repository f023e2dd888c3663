#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

struct CutPacket {
  std::int64_t turn = 0;  ///< Its place among those of other streams. It never goes back.
  std::int64_t time = 0;  ///< Of its capture.
  std::string payload;
};

/// Numbers the messages of one stream of a cut, and packs them. A message that is left out becomes
/// a blank, so that the others keep their numbers, unless it `renumbers`. Either way the numbers
/// skip just where the source's do.
class PacketMaker {
 public:
  /// What the next packets take over from one of the source's.
  struct Stamp {
    std::int64_t turn = 0;
    std::int64_t time = 0;
    std::optional<std::int64_t> sent{};
    bool restates = false;
  };

  /// The transport must outlive it.
  PacketMaker(const Transport& transport, bool renumbers) noexcept
      : transport_(&transport), renumbers_(renumbers) {}

  /// Comes first. `next` is the source's number for the message after the prologue, or 0 if it has
  /// no numbers. Unless the stream `is_whole` so far, it will look like a late join.
  void open(const Frame::Session& session, std::uint64_t next,
            std::span<const std::string> prologue, bool is_whole);
  /// After finish().
  void start_session(const Frame::Session& session);
  void end_session();
  /// The source goes on with this number, and lacks any between.
  void go_to(std::uint64_t sequence);
  /// For a gap. One that is not next, as in an earlier session, has no place among the numbers.
  void skip(std::uint64_t first, std::uint64_t last);
  void keep(std::string_view message);
  void leave_out();
  /// Ends the packet, if it has more than blanks.
  void end_packet();
  /// Ends it in any case, and shows a gap that no packet has followed.
  void finish();

  [[nodiscard]] std::vector<CutPacket> take() noexcept { return std::exchange(made_, {}); }
  [[nodiscard]] bool has_begun() const noexcept { return has_begun_; }
  /// Whether the prologue needed more numbers than came before it.
  [[nodiscard]] bool was_crowded() const noexcept { return was_crowded_; }

  Stamp stamp;

 private:
  void append(std::string_view message);
  /// With no messages, it makes a heartbeat.
  void make(Frame::Kind kind = Frame::Kind::data);
  void flush();

  const Transport* transport_;
  bool renumbers_;
  Frame frame_;  // Its sequence is that of the packet that is being filled.
  std::uint64_t source_next_ = 0;
  std::string bytes_;  // That packet's messages.
  std::vector<std::size_t> sizes_;
  bool has_kept_ = false;
  bool has_begun_ = false;
  bool hides_gap_ = false;  // No packet has followed it yet.
  bool was_crowded_ = false;
  std::vector<CutPacket> made_;
};

}  // namespace tapeline::feeds
