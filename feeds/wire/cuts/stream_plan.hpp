#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include <tapeline/feeds/address.hpp>

#include "feeds/io/input/cutter.hpp"
#include "feeds/io/input/protocol.hpp"

namespace tapeline::feeds {

/// Counts a stream's messages and gaps from 1. Unlike a sequence number, it never starts again, and
/// every stream has it.
using Ordinal = std::uint64_t;

/// Which part of one stream a cut holds, as a first reading has found.
struct StreamPlan {
  /// It includes both ends.
  struct Extent {
    Ordinal first = 0;
    Ordinal last = 0;
  };
  /// The life of one Cutter.
  struct Session {
    const Protocol* protocol = nullptr;  ///< Null if it cannot be read.
    /// For a cut by symbol: those that it keeps, and from where each one's trades are wanted.
    std::unordered_map<Cutter::Key, Ordinal> keys{};
  };

  [[nodiscard]] bool is_in_cut() const noexcept { return window.last != 0; }

  Address address{};
  Frame::Session first_session{};
  bool is_by_symbol = false;
  /// It begins and ends between packets. What comes before it is restated.
  Extent window{};
  /// Where the trades of its symbols are not wanted, in order. Times need not rise, so some of
  /// these may lie inside the window.
  std::vector<Extent> unwanted{};
  /// The first is for what comes before any session that has a name.
  std::vector<Session> sessions{1};
  std::uint64_t trades = 0;
};

}  // namespace tapeline::feeds
