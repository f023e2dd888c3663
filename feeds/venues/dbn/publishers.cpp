#include "feeds/venues/dbn/publishers.hpp"

#include <array>
#include <cstddef>

namespace tapeline::feeds::dbn {
namespace {

constexpr bool us_shares = true;
constexpr bool others = false;
constexpr bool consolidated = true;

/// Publishers with consecutive ids. Each venue takes four letters and a space; dashes are none.
struct Run {
  std::uint16_t first;
  bool lists_us_shares;
  std::string_view venues;
  bool is_consolidated = false;
};

constexpr std::size_t venue_size = 4;

constexpr std::array runs{
    Run{1, others, "GLBX"},
    Run{2, us_shares, "XNAS XBOS XPSX BATS BATY EDGA EDGX XNYS XCIS XASE XCHI"},
    Run{13, us_shares, "XCIS XCIS MEMX EPRL FINN FINC FINY"},
    Run{20, others, "AMXO XBOX XCBO EMLD EDGO GMNI XISX MCRY XMIO ARCO", consolidated},  // OPRA
    Run{31, others, "MPRL XNDQ XBXO C2OX XPHL BATO MXOP", consolidated},                 // OPRA
    Run{38, us_shares, "IEXG XCHI XCIS IEXG EPRL ARCX XNYS XNYS XNAS XNAS"},
    Run{48, us_shares, "XCHI XCIS IEXG EPRL XNAS XNYS FINN FINY FINC"},  // EQUS.PLUS
    Run{57, others, "IFEU NDEX"},
    Run{59, us_shares, "---- ----"},
    Run{61, others, "SPHR", consolidated},                                    // OPRA
    Run{62, us_shares, "XCHI XCIS IEXG EPRL XNAS XNYS FINN FINY FINC BATS"},  // EQUS.ALL
    Run{72, us_shares, "BATY EDGA EDGX XBOS XPSX MEMX XASE ARCX LTSE"},       // EQUS.ALL
    Run{81, us_shares, "XNAS FINN FINC"},                                     // XNAS.BASIC
    Run{84, others, "XOFF XOFF"},
    Run{86, us_shares, "XBOS XPSX XBOS XPSX ---- XCIS XNYS ---- ---- ---- ----"},
    Run{97, others, "IFUS XOFF IFLL XOFF XEUR XEEE XOFF XOFF XCBF XOFF"},
    Run{107, us_shares, "OCEA"},
    Run{108, others, "MXTO IEXO", consolidated},  // OPRA
    Run{111, us_shares, "XASE XBOS XCIS TXSE 24EQ EPRL XISX EDGA EDGX LTSE XCHI XNYS",
        consolidated},  // EQUS.SIP
    Run{123, us_shares, "ARCX XNAS MEMX IEXG XPSX BATY BATS FINN FINY FINC XADF ---- ----",
        consolidated},
    Run{143, others, "XTKS XTKT XOSE"},
};

}  // namespace

Publisher publisher_numbered(std::uint16_t id) noexcept {
  for (const Run& run : runs) {
    if (id < run.first) {
      break;
    }
    const std::size_t at = (std::size_t{id} - run.first) * (venue_size + 1);
    if (at < run.venues.size()) {
      const std::string_view venue = run.venues.substr(at, venue_size);
      return {venue.starts_with('-') ? "" : venue, run.lists_us_shares, run.is_consolidated};
    }
  }
  return {};
}

}  // namespace tapeline::feeds::dbn
