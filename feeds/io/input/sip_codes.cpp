#include "feeds/io/input/sip_codes.hpp"

#include <array>

namespace tapeline::feeds {

std::string_view venue_of_participant(char participant, char facility) noexcept {
  static constexpr std::array<std::string_view, 26> from_a_to_z{
      "XASE", "XBOS", "XCIS", "",     "",     "TXSE", "24EQ", "EPRL", "XISE",
      "EDGA", "EDGX", "LTSE", "XCHI", "XNYS", "",     "ARCX", "XNAS", "",
      "",     "XNAS", "MEMX", "IEXG", "CBSX", "XPSX", "BATY", "BATS"};
  if (participant != finra_participant) {
    return participant >= 'A' && participant <= 'Z'
               ? from_a_to_z[static_cast<std::size_t>(participant - 'A')]
               : "";
  }
  switch (facility) {
    case 'T':
    case 'Q':
      return "FINN";
    case 'N':
      return "FINY";
    case 'B':
      return "FINC";
    default:
      return "";
  }
}

}  // namespace tapeline::feeds
