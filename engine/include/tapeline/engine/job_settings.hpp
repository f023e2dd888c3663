#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <tapeline/core/merge_options.hpp>
#include <tapeline/core/names.hpp>
#include <tapeline/core/operator.hpp>
#include <tapeline/core/quote.hpp>
#include <tapeline/core/status.hpp>
#include <tapeline/feeds/key_type.hpp>
#include <tapeline/feeds/protocol.hpp>
#include <tapeline/pinning/options.hpp>

namespace tapeline {

struct Report;

/// What is merged. `trades` stands for all the Kinds.
enum class Records : std::uint8_t { rows, trades, packets };

/// Which trades set the prices of bars: those that their sale conditions allow to, or every one.
enum class BarPrices : std::uint8_t { eligible, all };

/// A distance between keys: a bare number in the key's own units, or a time.
using KeySpan = std::variant<std::int64_t, std::chrono::nanoseconds>;

struct ReplayOptions {
  std::optional<double> speed = 1;  ///< Empty for as fast as it will go.
  std::size_t loops = 1;
  std::optional<std::chrono::nanoseconds> max_gap{};
  /// As the options route, loss, recover and snapshot take them.
  std::vector<std::string> routes{};
  std::vector<std::string> losses{};
  std::vector<std::string> servers{};
  std::uint64_t seed = 1;
  std::vector<std::string> snapshot_servers{};
};

/// A node of your own. `make` is called for each graph that the job runs, and is given the table of
/// the names in that graph's trades.
template <class Node>
struct OwnNode {
  std::string name;
  std::function<std::unique_ptr<Node>(const NameTable& names)> make;
};

/// Called on the thread that publishes the tape, so it delays every output for as long as it takes.
/// Either may be empty. `trades` is given the records of every kind that the run has.
struct EventHandler {
  std::function<void(std::span<const Item<Trade>> trades, const NameTable& names)> trades{};
  std::function<void(const Status& status, const NameTable& names)> status{};
  Kinds wanted{};  ///< A job that has no outputs and names no kinds gives these.
};

/// All that the command can say, as typed values. Each means what the flag of its name does.
struct JobSettings {
  /// Paths, patterns or URLs, each with its options after commas.
  std::vector<std::string> inputs{};
  std::string folder{};  ///< Where the inputs' relative paths start, if not in the current one.
  /// With none, and no sink or handler, the tape goes to standard output.
  std::vector<std::string> outputs{};
  std::optional<std::string> rejects{};
  std::optional<std::string> stats{};
  bool digest = false;  ///< Whether Report::digest is wanted even without `stats`.

  std::optional<Records> records{};  ///< `as`. If empty, the outputs and the inputs decide.
  std::optional<Kinds> kinds{};      ///< The rest of `as`. If empty, trades.
  TopKind top = TopKind::best;
  std::optional<std::string> lots{};
  bool with_quote = false;
  /// The interval of the bars that the outputs get in place of trades.
  std::optional<std::chrono::nanoseconds> bars{};
  BarPrices prices = BarPrices::eligible;
  bool native_symbols = false;
  bool keep_duplicates = false;
  std::chrono::nanoseconds gap_wait = std::chrono::milliseconds(10);
  bool iso_times = false;
  std::optional<std::string> source_column{};

  std::vector<std::string> symbols{};
  std::optional<std::string> from{};
  std::optional<std::string> to{};
  std::optional<std::string> where{};
  std::optional<std::string> zone{};  ///< `tz`, for the times in those three.

  /// Puts the inputs one under another, as the command `stack` does.
  bool stack = false;
  std::optional<std::string> key{};
  std::optional<feeds::KeyType> key_type{};
  std::vector<std::string> group_by{};
  Ties ties = Ties::port;

  bool sort = false;
  std::size_t memory = std::size_t{256} << 20U;
  std::optional<std::string> temp_dir{};

  /// With none of these four, the output is exactly in order or the run fails.
  std::optional<KeySpan> reorder{};
  std::optional<Late> late{};
  std::optional<std::chrono::nanoseconds> max_hold{};
  std::optional<std::chrono::nanoseconds> max_ahead{};
  /// A live run has those two unless they are turned off.
  bool hold_is_off = false;
  bool ahead_is_off = false;
  /// `max-hold auto`. Its cap is `max_hold`, or without that, a live run's usual hold.
  bool hold_is_learned = false;
  std::optional<double> late_target{};
  std::size_t buffer = MergeOptions{}.buffer;
  std::size_t groups = MergeOptions{}.groups;

  std::vector<unsigned> cpus{};
  bool unpinned = false;
  std::optional<Idle> idle{};  ///< By default, a live run spins and others back off.
  /// These take the place of what a job file says. A width is "REGION=N".
  std::optional<FusionScheme> fusion_scheme{};
  std::optional<FusionType> fusion_type{};
  std::optional<std::size_t> elements{};
  std::vector<std::string> widths{};

  std::optional<ReplayOptions> replay{};  ///< With these, the job is the command `replay`.
  bool resume = false;
  std::optional<std::chrono::nanoseconds> duration{};
  std::optional<std::string> name{};
  std::optional<std::string> metrics{};

  /// What Job::protocol(), add(), sink() and on() were given.
  std::vector<FeedProtocol> protocols{};
  std::vector<OwnNode<Operator<Trade, Trade>>> operators{};
  std::vector<OwnNode<Sink<Trade>>> sinks{};
  std::vector<EventHandler> handlers{};

  /// Makes your nodes forget the trades so far, which will come again. Without it, a job that has
  /// any reads its files once beforehand, to check their order.
  std::function<void()> on_restart{};
  /// Called after the last trade. If it throws, no file is replaced and no position is saved.
  std::function<void(const Report&)> before_commit{};
  /// Once this is true, the next read of a file or a pipe throws Abandoned.
  const std::atomic<bool>* abandon = nullptr;

  [[nodiscard]] bool asks_for_streaming() const noexcept {
    return reorder || late || max_hold || max_ahead || hold_is_learned || late_target;
  }
  [[nodiscard]] Kinds all_kinds() const noexcept {
    Kinds all = kinds.value_or(Kinds());
    all.prevailing = all.prevailing || with_quote;
    return all;
  }
  [[nodiscard]] bool has_own_nodes() const noexcept {
    return !operators.empty() || !sinks.empty() || !handlers.empty();
  }
  [[nodiscard]] bool wants_digest() const noexcept { return digest || stats; }
};

/// The caller no longer wants the job's result.
struct Abandoned : std::exception {};

}  // namespace tapeline
