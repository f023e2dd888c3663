#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "feeds/io/sorter/sort_key.hpp"

namespace tapeline::feeds {

/// A view of a record as it lies in a run, unaligned: a header, and a body that ends with the long
/// key.
class StoredRecord {
 public:
  struct Header {
    std::int64_t key;
    std::uint32_t body_size;
    std::uint32_t long_key_size;
  };

  explicit StoredRecord(const char* bytes) noexcept : bytes_(bytes) {}

  [[nodiscard]] Header header() const noexcept {
    Header header{};
    std::memcpy(&header, bytes_, sizeof header);
    return header;
  }
  [[nodiscard]] const char* body() const noexcept { return bytes_ + sizeof(Header); }
  [[nodiscard]] std::size_t size() const noexcept { return sizeof(Header) + header().body_size; }
  [[nodiscard]] std::string_view bytes() const noexcept { return {bytes_, size()}; }
  [[nodiscard]] SortKey key() const noexcept {
    const Header head = header();
    return {head.key, {body() + head.body_size - head.long_key_size, head.long_key_size}};
  }

 private:
  const char* bytes_;
};

/// Room for stored records. Unlike a vector, it touches no page until that is written.
class RecordBytes {
 public:
  RecordBytes() = default;
  explicit RecordBytes(std::size_t size)
      // NOLINTNEXTLINE(*-avoid-c-arrays): left uninitialised
      : bytes_(std::make_unique_for_overwrite<char[]>(size)), size_(size) {}

  [[nodiscard]] char* data() const noexcept { return bytes_.get(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  std::unique_ptr<char[]> bytes_;  // NOLINT(*-avoid-c-arrays): left uninitialised
  std::size_t size_ = 0;
};

}  // namespace tapeline::feeds
