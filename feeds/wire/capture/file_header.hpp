#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "feeds/io/input/file_format.hpp"
#include "feeds/wire/capture/layout.hpp"

namespace tapeline::feeds {

/// What some bytes are, when read as the header of a pcap file or of a pcapng section.
struct FileHeader {
  [[nodiscard]] bool is_pcapng() const noexcept { return magic == pcapng::section_header; }

  Likeness likeness = Likeness::no;
  std::uint32_t magic = 0;
  OrderedBytes fields{};     ///< The whole header, if it is one.
  std::string_view fault{};  ///< If it is not: a clause that says why.
};

[[nodiscard]] FileHeader read_file_header(std::string_view bytes) noexcept;

/// Whether another capture begins here. It is stricter than read_file_header(), so that no packet
/// record can pass for one.
[[nodiscard]] Likeness begins_another_capture(std::string_view bytes) noexcept;

}  // namespace tapeline::feeds
