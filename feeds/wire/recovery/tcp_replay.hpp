#pragma once

#include <memory>

#include "feeds/wire/live/datagram_receiver.hpp"
#include "feeds/wire/recovery/tcp_connection.hpp"

namespace tapeline::feeds {

/// Fetches ranges of messages by TCP on a cold thread, and hands their packets to the live thread
/// as if they were datagrams. The server is slowed down if they are not taken.
class TcpReplay final : public DatagramReceiver {
 public:
  /// The service must have `fetch`. Throws FeedError.
  TcpReplay(const ReplayService& service, const ServerAddress& server, Login login, Teller teller);

  /// It never waits.
  void ask(const MessageRange& range) const noexcept { requests_.post(range); }

  [[nodiscard]] Batch receive(std::int64_t now) override;
  [[nodiscard]] Address address() const noexcept override { return server_.address; }
  [[nodiscard]] std::uint64_t drops_seen() const noexcept override { return 0; }
  [[nodiscard]] std::uint64_t drops_in_all() const noexcept override { return 0; }
  [[nodiscard]] std::size_t buffer_size() const noexcept override { return bytes_.size(); }
  [[nodiscard]] Doorbell& doorbell() noexcept override { return doorbell_; }

 private:
  void fetch_next();
  void hand_over(std::string_view packet) const;

  const ReplayService* service_;
  ServerAddress server_;
  Login login_;
  Teller teller_;
  bool is_refused_ = false;  // More tries of a wrong login could get it locked out.
  Mailbox<MessageRange> requests_;
  std::array<Descriptor, 2> ends_;  // The live thread reads the first.
  Doorbell doorbell_;
  std::string bytes_;
  ReceivedDatagram datagram_;
  ColdThread thread_;
};

}  // namespace tapeline::feeds
