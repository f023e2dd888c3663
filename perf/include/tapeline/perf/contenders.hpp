#pragma once

// Everything that the open-loop rig can send trades through.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <tapeline/core/operator.hpp>
#include <tapeline/perf/open_loop.hpp>
#include <tapeline/pinning/region.hpp>

namespace tapeline::perf {

struct Contender {
  std::string name;
  /// A floor does not, so none of its trades waits for another feed.
  bool merges = true;
  /// One round, on a path that is made for it.
  std::function<Emitted(const Schedule&, const Rig&)> run{};
};

using Hold = std::optional<std::chrono::nanoseconds>;

/// A region of channels that pass trades on, and their rejoin, before the sink.
struct Spread {
  DispatchStyle style = DispatchStyle::round_robin;
  std::size_t width = 4;
};

using MakeOperator = std::function<std::unique_ptr<Operator<Trade, Trade>>()>;

struct Engine {
  Hold hold{};
  std::optional<Spread> spread{};
  /// If set, it makes an operator for each round, which is the last before the sink.
  MakeOperator make_operator{};
};

/// How packets reach a feed handler.
struct Wire {
  std::size_t lines = 1;
  bool bypasses_kernel = false;  ///< It receives through AF_XDP, and needs the interfaces.
  /// They are multicast from the first and received on the second. With neither, they cross
  /// loopback.
  std::string from{};
  std::string to{};
};

/// The ports' rings cross from one core to the merge on the other.
[[nodiscard]] Contender tapeline_in_memory(const Engine& engine);
/// As in a live run, one core merges and publishes. A subscriber reads on the other.
[[nodiscard]] Contender tapeline_over_shm(const Engine& engine);
/// Each trade is an ITCH packet, for the graph of `merge udp://`. Each port has 32 symbols of its
/// own.
[[nodiscard]] Contender tapeline_over_udp(const Engine& engine, const Wire& wire = {});

[[nodiscard]] Contender bare_cache_line();
/// It reads only the number of each trade's first copy: from the ring, from up to three sockets in
/// turn, or from those that epoll finds among more.
[[nodiscard]] Contender bare_receiver(const Wire& wire, std::size_t ports);
[[nodiscard]] Contender boost_with_a_heap(Hold hold);
[[nodiscard]] Contender tbb_with_a_heap(Hold hold);

inline constexpr const char* our_name = "Tapeline";
inline constexpr const char* bare_line_name = "bare cache line";

}  // namespace tapeline::perf
