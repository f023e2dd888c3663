#pragma once

// Finds where records begin. DBN has no checksum and no marker between records, and one wrong
// length would hide all that it covers. So a length is taken on trust only if it is the usual one.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/venues/dbn/record.hpp"

namespace tapeline::feeds::dbn {

/// What lies at the front of some bytes.
struct Piece {
  enum class Kind : std::uint8_t { incomplete, record, metadata, damage };

  Kind kind = Kind::incomplete;
  std::size_t size = 0;  ///< Of a record or of damage. More damage may follow.
};

/// Its answers do not depend on how the input was split between reads.
class Framing {
 public:
  explicit Framing(Encoding encoding = {}) noexcept;

  /// The length of the record at the front if that is the usual one and is all there, or else 0.
  [[nodiscard]] std::size_t usual_record(std::string_view bytes) const noexcept {
    if (bytes.size() < header_size) {
      return 0;
    }
    const Record record{bytes};
    const std::size_t length = record.length();
    return length == usual_[static_cast<std::size_t>(record.type())] && length <= bytes.size()
               ? length
               : 0;
  }
  /// Where a record is due. `ended` if no more bytes will follow.
  [[nodiscard]] Piece next(std::string_view bytes, bool ended) const noexcept;
  /// After damage: the first place at which a record or metadata can be seen to begin, or at which
  /// more bytes are needed to tell.
  [[nodiscard]] std::size_t search(std::string_view bytes, bool ended) const noexcept;
  /// Whether search() has stopped at the front of `bytes` because it found something.
  [[nodiscard]] static bool can_tell(std::string_view bytes, bool ended) noexcept {
    return bytes.size() >= (ended ? 1 : telling_size);
  }

 private:
  /// Enough of any record to tell it from other bytes.
  static constexpr std::size_t telling_size = 48;

  [[nodiscard]] bool has_usual_length(Record record) const noexcept;
  [[nodiscard]] bool looks_like_start(std::string_view bytes) const noexcept;

  Encoding encoding_;
  std::array<std::uint16_t, 256> usual_{};  // By type. In a fragment, only the likeliest.
};

}  // namespace tapeline::feeds::dbn
