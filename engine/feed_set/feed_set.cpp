#include <algorithm>
#include <deque>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/feed_set.hpp>

#include "engine/duplicates/deduplicating.hpp"
#include "engine/inputs/trade_readers.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/input_source.hpp"
#include "feeds/io/input/live_input.hpp"
#include "feeds/io/input/own_protocol.hpp"
#include "feeds/wire/live/udp_feed.hpp"

namespace tapeline {
namespace {

using namespace std::chrono_literals;

void require(bool holds, std::string_view input, std::string_view otherwise) {
  if (!holds) {
    throw std::invalid_argument(fmt::format("{}: {}", input, otherwise));
  }
}

feeds::FeedOptions options_of(const std::string& input, const DecodeOptions& decoding) {
  require(decoding.feed.empty() || !decoding.protocol, input,
          "give a feed or a protocol, not both.");
  require(!decoding.date || decoding.date->ok(), input, "its date is not in the calendar.");
  require(decoding.gap_wait >= 0ns, input, "gap_wait must be 0 or more.");
  feeds::FeedOptions options{.clock_offset = decoding.clock_offset.count(),
                             .native_symbols = decoding.native_symbols};
  if (!decoding.feed.empty()) {
    const std::vector<std::string_view> words = engine::feed_words();
    require(std::ranges::count(words, decoding.feed) > 0, input,
            fmt::format("there is no feed '{}'. Give one of {}.", decoding.feed,
                        fmt::join(words, ", ")));
    options.feed = decoding.feed;
  }
  if (decoding.protocol) {
    options.own_protocol = std::make_shared<feeds::OwnProtocol>(*decoding.protocol);
  }
  if (decoding.date) {
    options.date = std::chrono::sys_days(*decoding.date);
  }
  if (!decoding.venue.empty()) {
    options.venue = decoding.venue;
  }
  if (!decoding.symbol_map.empty()) {
    options.symbol_map = decoding.symbol_map;
  }
  return options;
}

feeds::UdpFeedOptions udp_options_of(const std::string& address, const ListenOptions& options) {
  feeds::UdpFeedOptions udp{
      .lines = {{feeds::resolve_address(address, address), options.interface}},
      .from_first = options.from_first,
      .socket_buffer = options.socket_buffer};
  if (!options.line_b.empty()) {
    udp.lines.push_back({feeds::resolve_address("line_b", options.line_b),
                         options.interface_b.empty() ? options.interface : options.interface_b});
  }
  if (!options.recover.empty()) {
    udp.recover = feeds::resolve_address("recover", options.recover);
  }
  require(udp.recover || !udp.from_first, address, "from_first needs a server in `recover`.");
  require(options.reorder >= 0ns, address, "reorder must be 0 or more.");
  return udp;
}

struct Reading {
  std::string input;
  bool has_ended = false;
};

/// Notes whether a source came to its own end.
class Watched final : public Source<Trade> {
 public:
  Watched(std::unique_ptr<Source<Trade>> source, Reading& reading) noexcept
      : source_(std::move(source)), reading_(&reading) {}

  void open(const Context& context) override { source_->open(context); }
  bool wind_down() override { return source_->wind_down(); }
  Step poll(std::chrono::nanoseconds now, Output<Trade>& output) override {
    const Step step = source_->poll(now, output);
    if (step.done) {
      reading_->has_ended = true;
    }
    return step;
  }

 private:
  std::unique_ptr<Source<Trade>> source_;
  Reading* reading_;
};

/// The trades of one port, in exact order.
class SortedPort final : public Source<Trade> {
 public:
  /// Copies of trades are left out and counted in `left_out`, unless that is null.
  SortedPort(std::unique_ptr<feeds::InputReader<Trade>> reader, const feeds::TradeSchema& schema,
             feeds::SortSpace::Limits limits, feeds::Workers& workers,
             feeds::DeduplicationCounts* left_out)
      : space_(std::move(limits), workers), reader_(std::move(reader)) {
    if (reader_) {
      sorter_ = engine::sort_trades(*reader_, schema, feeds::SortPlan::whole, space_);
      if (left_out != nullptr) {
        sorter_ = without_duplicates(std::move(sorter_), *schema.names, *left_out);
      }
      source_.emplace(
          std::vector{feeds::InputSource<Trade>::Part{0, reader_.get(), sorter_.get()}});
    }
  }

  Step poll(std::chrono::nanoseconds now, Output<Trade>& output) override {
    const Step step = source_ ? source_->poll(now, output) : Step{.done = true};
    const auto* const captures =
        step.done ? dynamic_cast<feeds::CaptureFeed*>(reader_.get()) : nullptr;
    if (captures != nullptr) {
      captures->require_a_feed();
    }
    return step;
  }

 private:
  feeds::SortSpace space_;
  std::unique_ptr<feeds::InputReader<Trade>> reader_;  // Null if every file is empty.
  std::unique_ptr<feeds::Sorter<Trade>> sorter_;
  std::optional<feeds::InputSource<Trade>> source_;
};

/// False if it is empty.
bool has_binary_trades(engine::OpenInput& input, bool is_alone) {
  input.read_head();
  if (input.table() != nullptr && !input.table()->has_head()) {
    return false;
  }
  if (input.table() != nullptr) {
    throw feeds::FeedError(input.name(), at_byte(0),
                           "this is not a capture, or a binary file of a built-in feed. Make a "
                           ".tape of a text table with `tapeline merge`.");
  }
  if (!input.is_capture() && !is_alone) {
    throw feeds::FeedError(input.name(),
                           "only captures are read together. Make it a source of its own.");
  }
  return true;
}

/// Owns its sockets. On another clock its gaps would wait for ever, or not at all.
class Listener final : public Source<Trade> {
 public:
  Listener(std::unique_ptr<feeds::LiveInput> input, const ListenOptions& options)
      : input_(std::move(input)),
        source_(feeds::make_live_source(
            *input_,
            {.has_hold = true, .advances = options.marks, .window = options.reorder.count()})) {}

  void open(const Context& context) override { source_->open(context); }
  bool wind_down() override { return source_->wind_down(); }
  Step poll(std::chrono::nanoseconds now, Output<Trade>& output) override {
    if (!std::exchange(has_checked_clock_, true)) [[unlikely]] {
      require(now > utc_now() - 24h && now < utc_now() + 24h, input_->description(),
              "the graph's clock is not UTC. Set RunOptions::clock to tapeline::utc_now.");
    }
    return source_->poll(now, output);
  }

 private:
  std::unique_ptr<feeds::LiveInput> input_;
  std::unique_ptr<Source<Trade>> source_;
  bool has_checked_clock_ = false;
};

}  // namespace

std::chrono::nanoseconds utc_now() noexcept { return std::chrono::nanoseconds(feeds::utc_now()); }

struct FeedSet::State {
  NameTable names;
  feeds::TradeSchema schema{.names = &names};
  feeds::Workers workers;
  engine::Plan plan;  // Its inputs are opened as a job's are, but one source at a time.
  std::atomic<std::uint64_t> bytes_read{0};
  std::deque<engine::OpenInput> inputs;
  std::vector<std::string> addresses;
  std::deque<Reading> readings;
  std::deque<feeds::DeduplicationCounts> left_out;      // By each source that pairs its own trades.
  std::vector<std::optional<std::uint32_t>> paired_in;  // By input: that source's first.

  std::unique_ptr<Source<Trade>> watch(const feeds::FeedInput& input,
                                       std::unique_ptr<Source<Trade>> source) {
    return std::make_unique<Watched>(std::move(source), readings.emplace_back(Reading{input.name}));
  }

  engine::OpenInput& open(const std::string& path, const DecodeOptions& decoding,
                          const feeds::FeedOptions& feed,
                          const std::optional<feeds::UdpFeedOptions>& udp = {}) {
    plan.job.gap_wait = decoding.gap_wait;
    engine::InputSpec& spec = plan.inputs.emplace_back();
    spec.path = path;
    spec.size = udp ? std::nullopt : feeds::size_of_file(path);
    spec.feed = feed;
    spec.udp = udp;
    try {
      return inputs.emplace_back(plan, inputs.size(), bytes_read);
    } catch (...) {
      plan.inputs.pop_back();
      throw;
    }
  }

  [[nodiscard]] std::vector<Finding> findings(std::vector<Diagnostic> (engine::OpenInput::*kind)()
                                                  const) const {
    std::vector<Finding> found;
    for (const engine::OpenInput& input : inputs) {
      for (Diagnostic finding :
           input.is_recognised() ? (input.*kind)() : std::vector<Diagnostic>()) {
        finding.input.clear();
        found.push_back({input.name(), finding.text()});
      }
    }
    return found;
  }
};

FeedSet::FeedSet() : state_(std::make_unique<State>()) {}

FeedSet::~FeedSet() = default;

std::unique_ptr<Source<Trade>> FeedSet::read(const std::vector<std::string>& paths,
                                             const DecodeOptions& decoding,
                                             const ReadOptions& options) {
  require(!paths.empty(), "FeedSet::read", "give at least one path.");
  require(options.line_b.empty() || !options.stream.empty(), paths.front(),
          "line_b needs line A's address in `stream`.");
  feeds::FeedOptions shared = options_of(paths.front(), decoding);
  if (!options.stream.empty()) {
    shared.stream = feeds::resolve_address("stream", options.stream);
  }
  if (!options.line_b.empty()) {
    shared.line_b = feeds::resolve_address("line_b", options.line_b);
  }
  const auto first = static_cast<std::uint32_t>(state_->inputs.size());
  std::vector<engine::OpenInput*> inputs;
  for (const std::string& path : paths) {
    engine::OpenInput& input = state_->open(path, decoding, shared);
    if (input.descriptor() >= 0) {
      throw feeds::FeedError(path, "this is a pipe or a device. Give a file.");
    }
    if (has_binary_trades(input, paths.size() == 1)) {
      inputs.push_back(&input);
    }
  }
  const std::filesystem::path directory = options.temp_dir.empty()
                                              ? std::filesystem::temp_directory_path()
                                              : std::filesystem::path(options.temp_dir);
  feeds::DeduplicationCounts* counts = nullptr;
  if (!options.keep_duplicates) {
    counts = &state_->left_out.emplace_back();
    state_->paired_in.resize(first);
    state_->paired_in.resize(state_->inputs.size(), first);
  }
  return state_->watch(
      state_->inputs[first].about(),
      std::make_unique<SortedPort>(
          inputs.empty() ? nullptr : engine::open_trades(state_->plan, inputs, state_->schema),
          state_->schema,
          feeds::SortSpace::Limits{.memory = options.memory, .directory = directory},
          state_->workers, counts));
}

std::unique_ptr<Source<Trade>> FeedSet::listen(const std::string& address,
                                               const DecodeOptions& decoding,
                                               const ListenOptions& options) {
  const feeds::FeedOptions feed = options_of(address, decoding);
  const feeds::UdpFeedOptions udp = udp_options_of(address, options);
  const feeds::Protocol* const protocol = feeds::protocol_named_by(feed);
  require(!feed.feed || protocol != nullptr, address, "that feed is a kind of file.");
  const bool is_mold = !feed.feed || protocol->transport->recovers;
  require(is_mold || !udp.recover, address, "`recover` is for MoldUDP64. Give line_b instead.");
  engine::OpenInput& input = state_->open(address, decoding, feed, udp);
  std::unique_ptr<feeds::LiveInput> live = engine::open_live(state_->plan, input, state_->schema);
  const feeds::StreamSummary stream = live->stream().value();
  for (std::size_t line = 0; line < udp.lines.size(); ++line) {
    state_->addresses.push_back(stream.report.lines[line].address.text());
  }
  input.about().name = stream.address.text();
  return state_->watch(input.about(), std::make_unique<Listener>(std::move(live), options));
}

std::unique_ptr<Operator<Trade, Trade>> FeedSet::deduplicate() const {
  using Mode = feeds::DeduplicationOptions::Mode;
  return feeds::make_deduplicating(state_->names,
                                   {.mode = state_->addresses.empty() ? Mode::sorted : Mode::live,
                                    .paired_in = state_->paired_in});
}

std::uint64_t FeedSet::duplicates() const noexcept {
  std::uint64_t total = 0;
  for (const feeds::DeduplicationCounts& counts : state_->left_out) {
    total += counts.duplicates;
  }
  return total;
}

const std::vector<std::string>& FeedSet::addresses() const noexcept { return state_->addresses; }

const NameTable& FeedSet::names() const noexcept { return state_->names; }

std::vector<Finding> FeedSet::losses() const {
  std::vector<Finding> found = state_->findings(&engine::OpenInput::losses);
  for (const Reading& reading : state_->readings) {
    if (!reading.has_ended) {
      found.push_back({reading.input,
                       "the run ended before all its trades had been given, so the last of the "
                       "tape may have holes."});
    }
  }
  return found;
}

std::vector<Finding> FeedSet::notes() const { return state_->findings(&engine::OpenInput::notes); }

}  // namespace tapeline
