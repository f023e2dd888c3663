#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/trade.hpp>
#include <tapeline/engine/report.hpp>
#include <tapeline/feeds/protocol.hpp>

namespace tapeline {

/// What a feed is. These mean what an input's options do on the command line.
struct DecodeOptions {
  /// Such as "itch". Without this or `protocol`, it is told from the bytes.
  std::string feed{};
  std::optional<FeedProtocol> protocol{};
  std::string venue{};
  std::optional<std::chrono::year_month_day> date{};
  std::string symbol_map{};
  bool native_symbols = false;
  std::chrono::nanoseconds clock_offset{};
  std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10);
};

struct ReadOptions {
  /// The only addresses of a capture to read, as "HOST:PORT". If empty, all.
  std::string stream{};
  std::string line_b{};
  /// For sorting, in bytes. What does not fit is spilled.
  std::size_t memory = std::size_t{256} << 20U;
  /// If empty, the system's.
  std::string temp_dir{};
  /// Gives a trade once for each feed, DBN schema or joined tape that has it.
  bool keep_duplicates = false;
};

/// Addresses are "HOST:PORT".
struct ListenOptions {
  /// A name or an IPv4 address. Without one, the routing table chooses.
  std::string interface{};
  std::string line_b{};
  /// If empty, `interface`.
  std::string interface_b{};
  /// A MoldUDP64 or IEX gap fill server, and whether to catch up from sequence 1 through it. A
  /// protocol of your own is asked as MoldUDP64 is, and must be able to split the replies.
  std::string recover{};
  bool from_first = false;
  std::size_t socket_buffer = std::size_t{16} << 20U;
  /// Whether it sends progress marks, which speak of `ts_event`. A merge on another key, or within
  /// groups, must not get them.
  bool marks = true;
  /// The window that the merge gives this port, by which its progress marks trail.
  std::chrono::nanoseconds reorder{};

  /// For source-specific multicast: the one host whose packets are wanted on each line.
  std::string source{};
  std::string source_b{};
};

struct Finding {
  std::string input;  ///< A path or an address.
  std::string text;   ///< Sentences for people, which may change between releases.
};

/// The clock of receive times. A graph that listens must have it as its RunOptions::clock.
[[nodiscard]] std::chrono::nanoseconds utc_now() noexcept;

/// Makes a graph's sources from exchange feeds, and keeps what they have in common. It must outlive
/// the graph's run.
///
/// Options that do not fit throw std::invalid_argument. An input that cannot be read throws
/// std::runtime_error, from here or from the run.
///
/// Threads: one, except that names() is for any.
class FeedSet {
 public:
  FeedSet();
  FeedSet(const FeedSet&) = delete;
  FeedSet& operator=(const FeedSet&) = delete;
  ~FeedSet();

  /// The trades of a capture, an ITCH day file, a DBN file or a tape, compressed or not, sorted by
  /// `ts_event`. Several captures are read together, so that lines and rotated files are joined.
  [[nodiscard]] std::unique_ptr<Source<Trade>> read(const std::vector<std::string>& paths,
                                                    const DecodeOptions& decoding = {},
                                                    const ReadOptions& options = {});

  /// The trades that are sent to a UDP address, in sequence. Its sockets are bound on return, and
  /// it ends only with RunOptions::stop.
  [[nodiscard]] std::unique_ptr<Source<Trade>> listen(const std::string& address,
                                                      const DecodeOptions& decoding = {},
                                                      const ListenOptions& options = {});

  /// An operator that gives each trade once, for the output of a merge of its sources by
  /// `ts_event`. Make it after them, and let no trade pass through two. It counts the copies as
  /// `filtered`, and in its counter `duplicates`.
  [[nodiscard]] std::unique_ptr<Operator<Trade, Trade>> deduplicate() const;

  /// Those of the lines that it listens to, in order, with the port that was found for any 0.
  [[nodiscard]] const std::vector<std::string>& addresses() const noexcept;
  /// The texts behind the numbers in their trades.
  [[nodiscard]] const NameTable& names() const noexcept;

  /// After the run: what its sources could not give, such as an open gap, a file's cut-off end, or
  /// the rest of a file when the run was stopped. They gave all only if there is none.
  [[nodiscard]] std::vector<Finding> losses() const;
  /// After the run: how many copies of trades read() left out within its sources.
  [[nodiscard]] std::uint64_t duplicates() const noexcept;
  /// After the run: what else is worth knowing about how the inputs were read.
  [[nodiscard]] std::vector<Finding> notes() const;
  /// After the run: the same as a job gives them, with the ports and streams of the sources that
  /// ended. The ledger is the graph's to give.
  [[nodiscard]] Report report() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline
