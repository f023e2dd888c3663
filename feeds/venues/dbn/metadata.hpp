#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/venues/dbn/record.hpp"
#include "feeds/venues/dbn/symbology.hpp"

namespace tapeline::feeds::dbn {

/// Reads the metadata of one DBN stream as it arrives. That of an options file has hundreds of
/// megabytes, nearly all padding, so it is never held whole.
class MetadataReader {
 public:
  static constexpr std::uint32_t longest = std::uint32_t{1} << 31U;

  /// For the metadata at this offset in `input`, which must outlive it.
  MetadataReader(FeedInput& input, std::uint64_t offset, bool wants_quotes) noexcept
      : input_(&input), offset_(offset), wants_quotes_(wants_quotes) {}

  /// Returns how many bytes it used, which is 0 if it needs more. Throws FeedError if they are
  /// damaged or of a later version.
  std::size_t read(std::string_view bytes);
  [[nodiscard]] bool done() const noexcept { return part_ == Part::padding && left_ == 0; }

  [[nodiscard]] std::uint64_t offset() const noexcept { return offset_; }
  [[nodiscard]] Encoding encoding() const noexcept { return encoding_; }
  [[nodiscard]] DatedSymbols symbols() && {
    symbols_.sort();
    return std::move(symbols_);
  }

 private:
  enum class Part : std::uint8_t {
    version,
    fixed,
    list_size,
    listed_symbol,
    mapping_count,
    mapping,
    interval,
    padding,
  };

  [[nodiscard]] std::size_t size_of_part() const noexcept;
  void read_part(std::string_view bytes);
  void read_version(std::string_view bytes);
  void read_fixed(std::string_view bytes);
  void read_interval(std::string_view bytes);
  [[nodiscard]] Part next_in_lists() const noexcept;
  [[nodiscard]] Part next_in_mappings() const noexcept;
  [[noreturn]] void refuse(std::string_view fault) const;

  FeedInput* input_;
  std::uint64_t offset_;
  bool wants_quotes_;
  Part part_ = Part::version;
  std::uint64_t left_ = 8;  // Until its length has been read, only that far.
  Encoding encoding_;
  std::size_t symbol_width_ = 0;
  bool maps_from_ids_ = false;
  bool maps_to_ids_ = false;
  unsigned lists_left_ = 3;
  std::uint32_t mappings_left_ = 0;
  std::uint32_t items_left_ = 0;  // Of this list or mapping.
  std::string mapped_;
  DatedSymbols symbols_;
};

}  // namespace tapeline::feeds::dbn
