#pragma once

#include <cstdint>

#include "feeds/wire/lines/epochs.hpp"
#include "feeds/wire/lines/fingerprints.hpp"
#include "feeds/wire/lines/held_packets.hpp"

namespace tapeline::feeds {

/// Two lines may stamp one message this far apart.
inline constexpr std::int64_t usual_skew = 1'000'000;
/// Venues send at least a heartbeat in this time.
inline constexpr std::int64_t heartbeat_interval = 1'000'000'000;
/// A line that is alive is never silent for so long.
inline constexpr std::int64_t long_silence = 5 * heartbeat_interval;
/// Without a session name, only a silence as long as a night tells one day from the next.
inline constexpr std::int64_t overnight = std::int64_t{6} * 3600 * 1'000'000'000;
/// A step in the numbers longer than this is not believed on the word of one packet.
inline constexpr std::uint64_t far_step = 1024;

[[nodiscard]] constexpr bool is_far_past(std::uint64_t number, std::uint64_t from) noexcept {
  return number > from && number - from > far_step;
}

/// How a frame compares with the messages already seen under its numbers.
enum class Agreement : std::uint8_t {
  unknown,
  alike,  ///< Equal, but in messages that could be sent again after a restart.
  same,
  different,
};

/// Which epoch a packet belongs to.
struct Placement {
  enum class Kind : std::uint8_t {
    known,
    restart,     ///< It begins an epoch.
    resumption,  ///< It carries on `epoch`, which was left for one that has since gone silent.
    conflict,    ///< Another line sent other messages under its numbers.
  };
  /// Why a second packet must bear it out.
  enum class Doubt : std::uint8_t { none, far_ahead, other_session, steps_back };

  [[nodiscard]] bool is_plain() const noexcept {
    return kind == Kind::known && doubt == Doubt::none;
  }

  Kind kind = Kind::known;
  std::uint64_t epoch = 0;
  Doubt doubt = Doubt::none;
  Agreement agreement = Agreement::unknown;
};

/// Places packets by what an arbiter knows, and changes none of it.
class Placer {
 public:
  Placer(const Transport& transport, const Epochs& epochs, const Fingerprints& delivered,
         const HeldPackets& held) noexcept
      : transport_(&transport), epochs_(&epochs), delivered_(&delivered), held_(&held) {}

  [[nodiscard]] Placement place(const Frame& frame, const LineProgress& line,
                                std::int64_t now) const;
  /// For a packet that starts the numbers again after its line has ended a session of that name.
  [[nodiscard]] Placement after_end(const Frame& frame, const LineProgress& line,
                                    std::int64_t now) const;
  [[nodiscard]] Agreement compare(const Frame& frame, const Epoch& epoch) const;

 private:
  [[nodiscard]] const Epoch* by_session(const Frame& frame, const LineProgress& line) const;
  [[nodiscard]] const Epoch* by_send_time(const Frame& frame, const LineProgress& line,
                                          const Epoch* epoch) const;
  [[nodiscard]] const Epoch* by_content(const Frame& frame, const Epoch* epoch) const;
  [[nodiscard]] Placement in_new_session(const Frame& frame, const LineProgress& line,
                                         std::int64_t now) const;
  [[nodiscard]] Placement in_or_after(const Epoch& epoch, const Frame& frame,
                                      const LineProgress& line, std::int64_t now) const;
  [[nodiscard]] bool restarts(const Frame& frame, const LineProgress& line, const Epoch& epoch,
                              Agreement agreement, std::int64_t now) const;

  const Transport* transport_;
  const Epochs* epochs_;
  const Fingerprints* delivered_;
  const HeldPackets* held_;
};

}  // namespace tapeline::feeds
