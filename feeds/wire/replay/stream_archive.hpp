#pragma once

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "feeds/io/input/recovery_service.hpp"
#include "feeds/wire/live/udp_socket.hpp"
#include "feeds/wire/replay/message_log.hpp"

namespace tapeline::feeds {

/// What a server keeps of one session of a capture. Failures throw FeedError.
class StreamArchive final : public ServedStream {
 public:
  /// With `snapshots`, it keeps an image too. It answers on `group`, unless that is null.
  StreamArchive(std::string temp_dir, const SnapshotService* snapshots, const UdpSocket* group);

  /// `line` is where the frame went in the capture. False if that is another channel's.
  [[nodiscard]] bool keep(const Frame& frame, const Address& line);
  /// Sends a few of the packets that wait for the group, and returns how many.
  std::size_t send_some();

  [[nodiscard]] std::span<const std::string_view> read(std::uint64_t first, std::uint64_t most,
                                                       std::size_t size) override;
  void send_to_group(std::string packet) override;

 private:
  void start_again();
  [[nodiscard]] bool restarts_unannounced(const Frame& frame);
  void update_image(const Frame& frame);

  std::string temp_dir_;
  const SnapshotService* snapshots_;
  const UdpSocket* group_;
  MessageLog log_;
  std::unique_ptr<MarketImage> image_;
  std::set<Address> lines_;
  std::optional<std::int64_t> reset_sent_;
  std::string blocks_;
  std::vector<std::string_view> messages_;
  std::deque<std::string> for_group_;
};

}  // namespace tapeline::feeds
