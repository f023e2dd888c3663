#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "feeds/io/input/findings.hpp"
#include "feeds/wire/capture/datagrams.hpp"

namespace tapeline::feeds {

/// Tells damage from checksums that never held, as after offload or anonymising.
///
/// A flow is one host's datagrams to one address. A checksum that fails is damage unless most of
/// those around it in its flow fail too. UDP checksums and the FCS are judged apart.
class ChecksumJudge {
  struct Flow;

 public:
  /// How many of a flow's checksums on each side of a failure have a say in it.
  static constexpr std::uint64_t reach = 63;

  /// A datagram with a checksum that fails, and that may be damaged.
  struct Suspect {
    Flow* flow = nullptr;
    std::array<std::optional<std::uint64_t>, 2> places{};  ///< In each History that it failed in.
  };

  /// Takes each UDP datagram of a capture, in order. It fills an empty `suspect` if it is one.
  void witness(const Datagram& datagram, std::optional<Suspect>& suspect) {
    if (datagram.udp_checksum != Checksum::none || datagram.fcs != Checksum::none) {
      record(datagram, suspect);
    }
  }
  /// Whether datagrams that are yet to be witnessed could change the verdict.
  [[nodiscard]] static bool needs_more(const Suspect& suspect) noexcept;
  /// Makes a damaged datagram malformed. Each suspect must be judged once, and in order.
  void judge(const Suspect& suspect, Datagram& datagram);
  /// Notes the datagrams that were read in spite of their checksums.
  void report(Findings& findings) const;

 private:
  /// The checksums of one kind in one flow, numbered from 0.
  struct History {
    struct Votes {
      std::uint64_t hold = 0;
      std::uint64_t fail = 0;
    };
    /// Consecutive failures, up to and not including `end`.
    struct Run {
      std::uint64_t first = 0;
      std::uint64_t end = 0;
    };
    /// Returns how many have now failed in a row.
    std::uint64_t add_failure();
    [[nodiscard]] Votes around(std::uint64_t place) const noexcept;

    std::uint64_t count = 0;
    std::deque<Run> failures{};  ///< Those that can still have a say, ascending.
  };
  struct Key {
    // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 in a defaulted comparison
    friend auto operator<=>(const Key&, const Key&) = default;
    /// What it adds to a UDP checksum, modulo 65,535.
    [[nodiscard]] std::uint64_t sum() const noexcept;

    std::uint64_t source = 0;
    Address destination{};
  };
  struct Flow {
    Key key;
    std::array<History, 2> histories{};  ///< Of UDP checksums, and of the FCS.
    std::size_t suspects = 0;            ///< Not yet judged.
    std::optional<Key> origin{};  ///< The flow of which damaged addresses may have made this one.
  };
  struct Excused {
    std::uint64_t count = 0;
    Address first{};
  };

  void record(const Datagram& datagram, std::optional<Suspect>& suspect);
  void record_failure(Flow& flow, std::size_t kind, std::optional<Suspect>& suspect);
  void excuse(const Flow& flow, std::size_t kind) noexcept;
  [[nodiscard]] Flow& find_or_add(const Key& key);
  [[nodiscard]] bool has_strayed(Flow& flow, std::size_t kind, std::uint64_t place,
                                 const Datagram& datagram) const noexcept;
  [[nodiscard]] std::optional<Key> nearest_sound_flow(const Key& stray,
                                                      std::size_t kind) const noexcept;

  std::map<Key, Flow> flows_;
  std::array<Flow*, 256> by_hash_{};  // A cache in front of `flows_`.
  std::size_t prune_at_ = 0;
  std::array<Excused, 2> excused_{};
};

}  // namespace tapeline::feeds
