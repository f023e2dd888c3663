#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/operator.hpp>

#include "feeds/io/input/findings.hpp"
#include "feeds/wire/capture/packet_rows.hpp"
#include "feeds/wire/live/datagram_receiver.hpp"

namespace tapeline::feeds {

/// In each of these, `from` is where a packet went in the capture. Without it, all are meant.
struct SendOptions {
  struct Route {
    std::optional<Address> from{};
    UdpEndpoint to{};
    int hops = 1;
  };
  struct Loss {
    std::optional<Address> from{};
    double share = 0;
  };
  struct Server {
    std::optional<Address> from{};
    Address at{};
    bool gives_snapshots = false;  ///< Or else it sends messages again.
    bool is_tcp = false;
    std::optional<Route> group{};  ///< Where it answers, if not to the one who asks.
  };

  std::vector<Route> routes{};
  std::vector<Loss> losses{};
  std::vector<Server> servers{};
  std::uint64_t seed = 1;
  std::string temp_dir = "/tmp";  ///< For what the servers keep.
};

/// Sends the UDP payloads of captured packets where it is told, and nowhere else.
class PacketSender {
 public:
  /// Its servers listen from now on. Throws FeedError.
  explicit PacketSender(const SendOptions& options);
  PacketSender(const PacketSender&) = delete;
  PacketSender& operator=(const PacketSender&) = delete;
  ~PacketSender();

  /// One at a time. Packets before `from` are only kept for the servers. It counts `rows_written`,
  /// and what it does not send as `filtered`, or as `dropped` if the capture has only part of it.
  [[nodiscard]] std::unique_ptr<Sink<Row>> make_sink(const InterfaceTable& interfaces,
                                                     std::optional<std::int64_t> from);
  /// Answers requests until none has come for a moment.
  void linger();

  [[nodiscard]] std::vector<Address> server_addresses() const;
  /// After the run.
  [[nodiscard]] Findings findings() const;

 private:
  class State;
  class SendingSink;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::feeds
