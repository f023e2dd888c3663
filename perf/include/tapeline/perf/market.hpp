#pragma once

// A synthetic market in the exchanges' wire formats, with the tape that merging it must give.
//
// The same options give the same bytes on every host. Memory grows with `symbols` and
// `live_orders`, never with `events`.

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tapeline::market {

enum class Venue : std::uint8_t {
  nyse,    ///< Pillar Integrated.
  psx,     ///< ITCH 5.0.
  phlx,    ///< The options Trade Feed and TOPO.
  nasdaq,  ///< ITCH 5.2.
  texas,   ///< Nasdaq Texas, on TotalView Plus.
  iex,     ///< DEEP.
  bzx,     ///< PITCH, as are the next three.
  byx,
  edga,
  edgx,
  memx,  ///< MEMOIR Depth.
  cts,   ///< These two repeat the equity venues' trades, and add FINRA's.
  utdf,
};

/// Every venue, with the name that its files and the command line give it.
[[nodiscard]] std::vector<std::pair<std::string_view, Venue>> named_venues();

enum class Format : std::uint8_t {
  captures,  ///< A pcap for each venue, and NYSE's symbol file.
  day_file,  ///< PSX's messages as an ITCH day file, which loses nothing.
  tables,    ///< Each venue's trades as CSV, truth.csv, and with lasting loss received.csv.
  quotes,    ///< quotes.csv and nbbo.csv. They are several times the size of truth.csv.
};

struct MarketOptions {
  static constexpr std::uint64_t most_events = 4'000'000'000;
  static constexpr std::size_t most_symbols = 20'000;
  static constexpr std::size_t most_live_orders = 100'000'000;

  std::uint64_t seed = 1;
  /// Order-book events and trades, shared among `venues`. Directories, auctions and option
  /// quotes are extra.
  std::uint64_t events = 200'000;
  std::size_t symbols = 50;  ///< At least 2, since NYSE has two channels.
  /// The resting orders that each equity venue builds up to and then hovers around.
  std::size_t live_orders = 2'000;
  /// The share of packets lost on each line, independently. At least 0 and below 1.
  double loss = 0;
  /// Spares any packet whose loss would leave a message on neither line.
  bool recoverable_loss = false;
  std::chrono::sys_days date = std::chrono::year{2026} / 3 / 9;  ///< In the years 2000-2097.
  std::set<Venue> venues{Venue::nyse, Venue::psx, Venue::phlx};
  std::set<Format> formats{Format::captures, Format::day_file, Format::tables};

  /// Whether a message can be lost on both lines.
  [[nodiscard]] bool has_lasting_loss() const noexcept { return loss > 0 && !recoverable_loss; }
};

struct GeneratedFile {
  std::string name;  ///< Within the directory.
  std::uint64_t bytes = 0;
};

struct Generated {
  std::vector<GeneratedFile> files{};
  /// The inputs of `tapeline merge` that give truth.csv, such as "psx.pcap,venue=XPSX". Names are
  /// relative to the directory. Empty without Format::captures.
  std::vector<std::string> merge_inputs{};
  std::uint64_t trades = 0;         ///< The rows of truth.csv.
  std::uint64_t quotes = 0;         ///< The rows of quotes.csv. 0 without Format::quotes.
  std::uint64_t nbbo_changes = 0;   ///< The rows of nbbo.csv. 0 without Format::quotes.
  std::uint64_t messages = 0;       ///< Each counted once, whatever became of it.
  std::uint64_t packets = 0;        ///< Those of both lines that were not lost.
  std::uint64_t lost_packets = 0;   ///< On either line.
  std::uint64_t lost_messages = 0;  ///< On both lines.
};

/// Writes the files into `directory`, which it creates if need be. None takes its name until all
/// are whole. Another thread may read `events_done`, which rises to `options.events`.
///
/// Throws std::invalid_argument for bad options, and feeds::FeedError if it cannot write.
Generated generate(const MarketOptions& options, const std::filesystem::path& directory,
                   std::atomic<std::uint64_t>* events_done = nullptr);

}  // namespace tapeline::market
