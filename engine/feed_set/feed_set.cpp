#include <algorithm>
#include <deque>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <tapeline/feeds/feed_set.hpp>

#include "engine/duplicates/deduplicating.hpp"
#include "engine/feed_set/own_protocol.hpp"
#include "engine/feed_set/sorted_files.hpp"
#include "feeds/io/input/live_input.hpp"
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
    const auto* const word = std::ranges::find(feeds::feed_words, decoding.feed);
    require(word != feeds::feed_words.end(), input,
            fmt::format("there is no feed '{}'. Give one of {}.", decoding.feed,
                        fmt::join(feeds::feed_words, ", ")));
    options.feed = static_cast<feeds::Feed>(word - feeds::feed_words.begin());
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

feeds::UdpFeedOptions udp_options_of(const std::string& address, const DecodeOptions& decoding,
                                     const ListenOptions& options) {
  feeds::UdpFeedOptions udp{
      .lines = {{feeds::resolve_address(address, address), options.interface}},
      .from_first = options.from_first,
      .socket_buffer = options.socket_buffer,
      .gap_wait = decoding.gap_wait};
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
  const feeds::OwnProtocol* protocol = nullptr;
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
  feeds::TradeSchema schema{&names};
  feeds::Workers workers;
  std::deque<feeds::OwnProtocol> protocols;
  std::deque<feeds::FeedInput> inputs;
  std::vector<std::string> addresses;
  std::deque<Reading> readings;
  std::deque<feeds::DeduplicationCounts> left_out;      // By each source that pairs its own trades.
  std::vector<std::optional<std::uint32_t>> paired_in;  // By input: that source's first.

  std::unique_ptr<Source<Trade>> watch(const feeds::FeedInput& input,
                                       std::unique_ptr<Source<Trade>> source) {
    const auto* const protocol = static_cast<const feeds::OwnProtocol*>(input.options.own_protocol);
    return std::make_unique<Watched>(std::move(source),
                                     readings.emplace_back(Reading{input.name, protocol}));
  }

  feeds::FeedOptions adopt(const std::string& input, const DecodeOptions& decoding) {
    feeds::FeedOptions options = options_of(input, decoding);
    if (decoding.protocol) {
      options.own_protocol = &protocols.emplace_back(*decoding.protocol);
    }
    return options;
  }

  feeds::FeedInput& add(const std::string& name, const feeds::FeedOptions& options) {
    return inputs.emplace_back(
        feeds::FeedInput{name, static_cast<std::uint32_t>(inputs.size()), options});
  }

  [[nodiscard]] std::vector<Finding> findings(std::vector<std::string> (feeds::Findings::*kind)()
                                                  const) const {
    std::vector<Finding> found;
    for (const feeds::FeedInput& input : inputs) {
      for (const std::string& sentence : (input.findings.*kind)()) {
        found.push_back({input.name, sentence});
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
  feeds::FeedOptions shared = state_->adopt(paths.front(), decoding);
  if (!options.stream.empty()) {
    shared.stream = feeds::resolve_address("stream", options.stream);
  }
  if (!options.line_b.empty()) {
    shared.line_b = feeds::resolve_address("line_b", options.line_b);
  }
  std::vector<feeds::FeedInput*> inputs;
  inputs.reserve(paths.size());
  for (const std::string& path : paths) {
    inputs.push_back(&state_->add(path, shared));
  }
  const std::filesystem::path directory = options.temp_dir.empty()
                                              ? std::filesystem::temp_directory_path()
                                              : std::filesystem::path(options.temp_dir);
  feeds::DeduplicationCounts* counts = nullptr;
  if (!options.keep_duplicates) {
    counts = &state_->left_out.emplace_back();
    state_->paired_in.resize(inputs.front()->number);
    state_->paired_in.resize(state_->inputs.size(), inputs.front()->number);
  }
  return state_->watch(*inputs.front(),
                       feeds::open_sorted_files(inputs, state_->schema, decoding.gap_wait,
                                                {.memory = options.memory, .directory = directory},
                                                state_->workers, counts));
}

std::unique_ptr<Source<Trade>> FeedSet::listen(const std::string& address,
                                               const DecodeOptions& decoding,
                                               const ListenOptions& options) {
  const feeds::FeedOptions feed = state_->adopt(address, decoding);
  const feeds::UdpFeedOptions udp = udp_options_of(address, decoding, options);
  require(!feed.feed || feeds::is_sent_over_udp(*feed.feed), address,
          "that feed is a kind of file.");
  const bool is_mold = !feed.feed || feeds::can_be_recovered(*feed.feed);
  require(is_mold || !udp.recover, address, "`recover` is for MoldUDP64. Give line_b instead.");
  std::vector<std::unique_ptr<feeds::DatagramReceiver>> receivers;
  receivers.reserve(udp.lines.size());
  for (const feeds::UdpEndpoint& line : udp.lines) {
    receivers.push_back(feeds::open_udp_receiver(line, udp.socket_buffer));
  }
  for (const auto& receiver : receivers) {
    state_->addresses.push_back(receiver->address().text());
  }
  feeds::FeedInput& input = state_->add(receivers.front()->address().text(), feed);
  return state_->watch(
      input, std::make_unique<Listener>(
                 feeds::open_udp_feed(input, state_->schema, udp, std::move(receivers)), options));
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
  std::vector<Finding> found = state_->findings(&feeds::Findings::losses);
  for (const Reading& reading : state_->readings) {
    if (reading.protocol != nullptr && reading.protocol->has_met_zero()) {
      found.push_back(
          {reading.input,
           "messages numbered 0 were not read. Add 1 in `split`, or set `numbered` to false."});
    }
    if (!reading.has_ended) {
      found.push_back({reading.input,
                       "the run ended before all its trades had been given, so the last of the "
                       "tape may have holes."});
    }
  }
  return found;
}

std::vector<Finding> FeedSet::notes() const { return state_->findings(&feeds::Findings::notes); }

}  // namespace tapeline
