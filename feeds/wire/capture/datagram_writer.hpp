#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <tapeline/feeds/address.hpp>

#include "feeds/io/bytes/text_buffer.hpp"
#include "feeds/io/files/byte_sink.hpp"
#include "feeds/wire/capture/provenance.hpp"

namespace tapeline::feeds {

/// Spells datagrams as the raw IP packets of a capture, a batch at a time. Each write holds whole
/// packets, and one that fails leaves the batch as it was.
class DatagramWriter {
 public:
  explicit DatagramWriter(bool is_pcapng);

  /// The batch must be empty. What is written next begins with a file's header.
  void begin_file();
  void add(std::int64_t time, const Address& destination, Provenance provenance,
           std::string_view payload);
  void write_to(ByteSink& file);
  /// Empties the batch, and returns how many packets it had.
  std::size_t discard() noexcept;

  [[nodiscard]] std::size_t packets() const noexcept { return packets_; }
  [[nodiscard]] bool is_full() const noexcept { return batch_.text().size() >= full_batch; }

 private:
  static constexpr std::size_t full_batch = std::size_t{128} << 10U;

  bool is_pcapng_;
  std::string packet_;
  TextBuffer batch_;
  std::size_t packets_ = 0;
};

}  // namespace tapeline::feeds
