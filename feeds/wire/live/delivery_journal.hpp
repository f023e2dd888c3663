#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <tapeline/feeds/detail/delivery.hpp>

#include "feeds/io/bytes/byte_order.hpp"

namespace tapeline::feeds {

/// Copies of consecutive messages. Its memory is taken at the start, and touched only when used.
class DeliveryJournal {
 public:
  explicit DeliveryJournal(std::size_t capacity)
      : capacity_(capacity),
        bytes_(std::make_unique_for_overwrite<char[]>(capacity)) {  // NOLINT(*-c-arrays)
    messages_.reserve(1024);
  }

  void restart(std::uint64_t next) noexcept {
    first_ = end_ = next;
    size_ = 0;
  }

  /// False if it does not carry on from the last, or does not fit.
  [[nodiscard]] bool add(const Delivery& delivery) noexcept {
    std::size_t size = sizeof(Head);
    for (const std::string_view message : delivery.messages) {
      size += 2 + message.size();
    }
    if (delivery.sequence != end_ || size > capacity_ - size_) {
      return false;
    }
    const Head head{delivery, delivery.messages.size()};
    std::memcpy(&bytes_[size_], &head, sizeof(head));
    char* at = &bytes_[size_ + sizeof(head)];
    for (const std::string_view message : delivery.messages) {
      at = wire::put_little(at, static_cast<std::uint16_t>(message.size()));
      at = std::ranges::copy(message, at).out;
    }
    size_ += size;
    end_ += delivery.messages.size();
    return true;
  }

  /// Gives those from `first` up to `end`, in the packets that they came in.
  void for_each(std::uint64_t first, std::uint64_t end, const auto& take) {
    for (std::size_t at = 0; at < size_ && first < end;) {
      Head head;
      std::memcpy(&head, &bytes_[at], sizeof(head));
      at += sizeof(head);
      messages_.clear();
      for (std::uint64_t index = 0; index < head.count; ++index) {
        const std::size_t size = wire::little<std::uint16_t>(&bytes_[at]);
        if (const std::uint64_t number = head.delivery.sequence + index;
            number >= first && number < end) {
          messages_.emplace_back(bytes_.get() + at + 2, size);
        }
        at += 2 + size;
      }
      if (!messages_.empty()) {
        head.delivery.sequence = std::max(head.delivery.sequence, first);
        head.delivery.messages = messages_;
        take(head.delivery);
      }
    }
  }

  [[nodiscard]] std::uint64_t first() const noexcept { return first_; }
  [[nodiscard]] std::uint64_t end() const noexcept { return end_; }

 private:
  struct Head {
    Delivery delivery{};  // Its own view of its messages is not used.
    std::uint64_t count = 0;
  };

  std::size_t capacity_;
  std::unique_ptr<char[]> bytes_;  // NOLINT(*-c-arrays): a vector would touch it all
  std::size_t size_ = 0;
  std::uint64_t first_ = 0;
  std::uint64_t end_ = 0;
  std::vector<std::string_view> messages_;
};

}  // namespace tapeline::feeds
