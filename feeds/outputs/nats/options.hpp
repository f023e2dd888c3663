#pragma once

// What a nats:// URL and its options say. No secret is among it: only the files that hold them.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tapeline::feeds::nats {

/// All but `user` are paths. What is empty may come from the environment.
struct Access {
  std::string user{};
  std::string password_file{};
  std::string token_file{};
  std::string creds{};
  std::string nkey{};
  std::string ca{};
  std::string cert{};
  std::string key{};
  std::optional<bool> tls{};  ///< If empty, it is required where a secret would leave this host.
};

struct Place {
  static constexpr std::size_t most_partitions = 256;

  std::string url{};                   ///< For messages.
  std::vector<std::string> servers{};  ///< Each is HOST:PORT.
  std::string subject{};
  std::size_t partitions = 0;  ///< With none, the subject is used as it is.
  std::string stream{};        ///< If empty, whichever holds the subject.
  Access access{};
  std::chrono::nanoseconds timeout = std::chrono::seconds(60);

  /// How many messages a batch is.
  [[nodiscard]] std::size_t parts() const noexcept { return partitions > 0 ? partitions : 1; }
  [[nodiscard]] std::string subject_of(std::size_t part) const {
    return partitions > 0 ? subject + "." + std::to_string(part) : subject;
  }
  [[nodiscard]] std::string all_subjects() const {
    return partitions > 0 ? subject + ".*" : subject;
  }
};

/// What becomes of a trade that finds a sender's backlog full.
enum class WhenFull : std::uint8_t {
  wait,
  drop,
  drop_in_outage,  ///< It waits for a broker that is only slow.
};

struct SenderOptions {
  Place place{};
  WhenFull when_full = WhenFull::wait;
  bool is_live = false;
  bool fails_alone = false;              ///< The run starts even if the broker cannot be reached.
  std::optional<std::size_t> backlog{};  ///< In trades.
  std::size_t batch_bytes = std::size_t{512} << 10U;
  std::chrono::nanoseconds batch_age = std::chrono::milliseconds(1);
  /// For a stream that has to be made.
  std::optional<std::size_t> replicas{};
  std::optional<std::chrono::nanoseconds> max_age{};
};

/// How far a subject has been read.
struct Position {
  /// The stream's number for the first message of `batch`. With no run, that of the next to read,
  /// or 0 for the subject's first.
  std::uint64_t sequence = 0;
  std::uint64_t run = 0;
  std::uint64_t batch = 0;
  std::uint64_t trades = 0;      ///< How many of the run's have been read, or counted as lost.
  std::uint64_t partitions = 0;  ///< How many were read as one tape.
  bool has_ended = false;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] static std::optional<Position> parse(std::string_view text);
};

struct ReaderOptions {
  enum class Start : std::uint8_t { position, oldest, now };

  Place place{};
  Start start = Start::position;
  Position position{};
  std::string position_file{};  ///< If it exists, it overrides those two.
  bool follows = false;         ///< It outlasts the sender's run, and any silence.
  bool skips_foreign = false;
  std::chrono::nanoseconds silence = std::chrono::seconds(30);  ///< Well above a failover.
  /// Its merge also has inputs that cannot wait, so it is never waited for during an outage.
  bool is_beside_feeds = false;
};

}  // namespace tapeline::feeds::nats
