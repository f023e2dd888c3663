#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/status.hpp>

#include "feeds/outputs/nats/message.hpp"
#include "feeds/outputs/nats/sender.hpp"
#include "feeds/outputs/tape/record_encoder.hpp"

namespace tapeline::feeds::nats {

struct Batch {
  std::uint64_t run = 0;
  std::uint64_t number = 0;
  std::uint32_t trades = 0;
  std::vector<std::string> messages{};  ///< By partition.
};

/// As `dispatch = "hash"` on the symbol chooses a channel.
[[nodiscard]] inline std::size_t partition_of(const Instrument& instrument,
                                              std::size_t partitions) noexcept {
  return partitions == 1 ? 0 : static_cast<std::size_t>(instrument.symbol_hash) % partitions;
}

/// Cuts one run into batches. A batch is consecutive trades, and has a message for every partition.
class BatchBuilder {
 public:
  enum class Ending : std::uint8_t { goes_on, caught_up, done, failed };

  /// A batch is full at `usual_size` bytes, and no message has more than `largest_message`.
  BatchBuilder(const Place& place, std::size_t usual_size, std::size_t largest_message);

  void set_largest_message(std::size_t bytes) noexcept { largest_message_ = bytes; }

  /// While it is empty. The names must last until the last seal() of anything from this supply.
  void use(const Supply& supply);

  /// These are false if the batch must be sealed first. They throw FeedError for a record that no
  /// message could hold.
  [[nodiscard]] bool add(const Trade& trade);
  [[nodiscard]] bool add(const Status& status);
  [[nodiscard]] bool count_dropped(std::size_t partition, std::uint64_t trades) noexcept;

  void promise(std::int64_t key) noexcept { header_.promise = std::max(header_.promise, key); }

  [[nodiscard]] bool is_empty() const noexcept { return size_ == 0; }
  /// Whether it has a promise or drops that no batch has told.
  [[nodiscard]] bool has_news() const noexcept {
    return header_.promise != promised_ || has_untold_drops_;
  }
  [[nodiscard]] Batch seal(Ending ending);

 private:
  struct Part {
    std::optional<tape::RecordEncoder> encoder{};
    std::string places{};
    std::string records{};
    std::uint64_t before = 0;
    std::uint32_t trades = 0;
  };

  [[nodiscard]] bool has_room_for(const Instrument& instrument, std::uint16_t text) const;
  void put(Part& part, const auto& record);

  std::string url_;
  std::size_t usual_size_;
  std::size_t largest_message_;
  Supply supply_;
  std::vector<Part> parts_;
  std::vector<char> scratch_;
  Header header_;
  std::size_t size_ = 0;
  std::int64_t promised_ = Header::no_promise;
  bool has_untold_drops_ = false;
};

}  // namespace tapeline::feeds::nats
