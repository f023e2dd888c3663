#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "feeds/wire/replay/packet_sender.hpp"
#include "feeds/wire/replay/stream_archive.hpp"
#include "feeds/wire/replay/tcp_clients.hpp"

namespace tapeline::feeds {

/// Answers at one address as the venues' recovery servers do, for whichever streams it is given.
/// Failures throw FeedError.
class RequestServer {
 public:
  RequestServer(const Address& address, bool is_tcp, std::string temp_dir);

  /// `line` is where the frame went in the capture, and `role` is the option that named it.
  void keep(const SendOptions::Server& role, const Transport& transport, const Frame& frame,
            const Address& line);
  /// Answers some of those that have come, without waiting. Returns how much it did.
  std::size_t serve();

  [[nodiscard]] const Address& address() const noexcept {
    return udp_ ? udp_->address() : tcp_->address();
  }
  [[nodiscard]] int descriptor() const noexcept { return udp_ ? udp_->get() : tcp_->descriptor(); }
  [[nodiscard]] bool has_tcp() const noexcept { return tcp_.has_value(); }
  [[nodiscard]] std::uint64_t answered() const noexcept { return answered_; }
  /// It rises for as long as answers are going out.
  [[nodiscard]] std::uint64_t progress() const noexcept { return answered_ + sends_; }
  /// Notes the streams that it could not serve as it was told to.
  void add_notes(Findings& findings) const;

 private:
  using StreamKey = std::tuple<Serve, bool, std::optional<Address>, Frame::Session>;

  /// Null if the role does not suit the transport, or there are too many.
  [[nodiscard]] StreamArchive* archive_for(const SendOptions::Server& role,
                                           const Transport& transport, const Frame& frame);
  std::size_t answer(std::string_view bytes, Caller& caller);
  std::size_t serve_datagrams();

  std::optional<UdpSocket> udp_;
  std::optional<TcpClients> tcp_;
  std::string temp_dir_;
  std::map<Address, UdpSocket> groups_;
  std::map<StreamKey, StreamArchive> archives_;
  std::map<Serve, std::vector<ServedStream*>> services_;
  std::map<std::string_view, std::string_view> unserved_;  // By transport, what it would need.
  std::chrono::steady_clock::time_point groups_due_;
  std::uint64_t answered_ = 0;
  std::uint64_t sends_ = 0;
};

}  // namespace tapeline::feeds
