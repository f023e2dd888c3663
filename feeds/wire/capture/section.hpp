#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "feeds/wire/capture/capture_reader.hpp"
#include "feeds/wire/capture/file_header.hpp"
#include "feeds/wire/capture/inventory.hpp"

namespace tapeline::feeds {

/// The bytes of a capture that are at hand, and what will follow them.
struct Unread {
  enum class Rest : std::uint8_t {
    coming,
    paused,  ///< A pipe has no more for now, and may have none for hours.
    none,
  };

  [[nodiscard]] Unread after(std::size_t size) const noexcept {
    return {bytes.substr(size), offset + size, rest};
  }
  [[nodiscard]] bool is_all() const noexcept { return rest == Rest::none; }
  /// The answer to a question that needs more bytes than there are.
  [[nodiscard]] Likeness too_few() const noexcept {
    return is_all() ? Likeness::no : Likeness::needs_more;
  }
  [[nodiscard]] Likeness begins_capture() const noexcept {
    const Likeness likeness = begins_another_capture(bytes);
    return likeness == Likeness::needs_more ? too_few() : likeness;
  }

  std::string_view bytes;
  std::uint64_t offset = 0;
  Rest rest = Rest::coming;
};

/// What came of reading from the front of some bytes.
struct Scan {
  enum class Kind : std::uint8_t {
    read,        ///< `size` bytes held `packets` packets, perhaps none.
    incomplete,  ///< It needs more bytes.
    unusable,    ///< The first record is `size` bytes long, and cannot be read.
    damaged,     ///< There is no telling where the first record ends.
  };

  [[nodiscard]] static Scan damage(std::string_view cause) noexcept {
    return {.kind = Kind::damaged, .cause = cause};
  }

  Kind kind = Kind::incomplete;
  std::size_t size = 0;
  std::size_t packets = 0;
  std::string_view cause{};  ///< A literal clause.
};

/// The records that follow one file header.
class Section {
 public:
  /// With `needs_more`, the bytes before `position` are ruled out.
  struct Found {
    Likeness likeness = Likeness::no;
    std::size_t position = 0;
  };

  Section() = default;
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  virtual ~Section() = default;

  /// Reads records from the front, up to any that is not an ordinary packet. Such a one is dealt
  /// with only when it comes first.
  [[nodiscard]] virtual Scan scan(const Unread& unread, std::span<CapturedPacket> packets) = 0;
  /// What messages call one of its records.
  [[nodiscard]] virtual std::string_view record_word() const noexcept = 0;

  /// The first of `count` positions at which reading could start afresh.
  [[nodiscard]] Found find_foothold(const Unread& unread, std::size_t count) const noexcept {
    for (std::size_t position = 0; position < count; ++position) {
      if (const Likeness likeness = is_foothold(unread.after(position)); likeness != Likeness::no) {
        return {likeness, position};
      }
    }
    return {Likeness::no, count};
  }

 protected:
  [[nodiscard]] Likeness is_foothold(const Unread& unread) const noexcept {
    const Likeness likeness = unread.begins_capture();
    return likeness == Likeness::no ? begins_records(unread) : likeness;
  }

 private:
  /// Whether these bytes show by themselves that a record begins with them.
  [[nodiscard]] virtual Likeness begins_records(const Unread& unread) const noexcept = 0;
};

/// The inventory must outlive the section.
[[nodiscard]] std::unique_ptr<Section> open_pcap_section(const FileHeader& header,
                                                         Inventory& inventory);
[[nodiscard]] std::unique_ptr<Section> open_pcapng_section(const FileHeader& header,
                                                           Inventory& inventory);

}  // namespace tapeline::feeds
