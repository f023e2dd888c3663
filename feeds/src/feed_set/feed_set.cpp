#include <algorithm>
#include <deque>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <tapeline/feeds/detail/live/live_input.hpp>
#include <tapeline/feeds/feed_set.hpp>

#include "feed_set/own_protocol.hpp"
#include "feed_set/sorted_files.hpp"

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
  feeds::UdpFeedOptions udp{.lines = {{feeds::resolve_address(address, address), options.iface}},
                            .from_first = options.from_first,
                            .socket_buffer = options.socket_buffer,
                            .gap_wait = decoding.gap_wait};
  if (!options.line_b.empty()) {
    udp.lines.push_back({feeds::resolve_address("line_b", options.line_b),
                         options.iface_b.empty() ? options.iface : options.iface_b});
  }
  if (!options.recover.empty()) {
    udp.recover = feeds::resolve_address("recover", options.recover);
  }
  require(udp.recover || !udp.from_first, address, "from_first needs a server in `recover`.");
  require(options.reorder >= 0ns, address, "reorder must be 0 or more.");
  return udp;
}

/// Owns its sockets. On another clock its gaps would wait for ever, or not at all.
class Listener final : public Source<Trade> {
 public:
  Listener(std::unique_ptr<feeds::LiveInput> input, std::chrono::nanoseconds window)
      : input_(std::move(input)),
        source_(feeds::make_live_source(*input_, {.has_hold = true, .window = window.count()})) {}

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

  [[nodiscard]] std::vector<std::string> findings(
      std::vector<std::string> (feeds::Findings::*kind)() const) const {
    std::vector<std::string> sentences;
    for (const feeds::FeedInput& input : inputs) {
      for (const std::string& sentence : (input.findings.*kind)()) {
        sentences.push_back(input.name + ": " + sentence);
      }
    }
    return sentences;
  }
};

FeedSet::FeedSet() : state_(std::make_unique<State>()) {}

FeedSet::~FeedSet() = default;

std::unique_ptr<Source<Trade>> FeedSet::read(const std::vector<std::string>& paths,
                                             const DecodeOptions& decoding,
                                             const ReadOptions& options) {
  require(!paths.empty(), "FeedSet::read", "give at least one path.");
  const feeds::FeedOptions shared = state_->adopt(paths.front(), decoding);
  std::vector<feeds::FeedInput*> inputs;
  inputs.reserve(paths.size());
  for (const std::string& path : paths) {
    inputs.push_back(&state_->add(path, shared));
  }
  const std::filesystem::path directory = options.temp_dir.empty()
                                              ? std::filesystem::temp_directory_path()
                                              : std::filesystem::path(options.temp_dir);
  return feeds::open_sorted_files(inputs, state_->schema, decoding.gap_wait,
                                  {.memory = options.memory, .directory = directory},
                                  state_->workers);
}

std::unique_ptr<Source<Trade>> FeedSet::listen(const std::string& address,
                                               const DecodeOptions& decoding,
                                               const ListenOptions& options) {
  const feeds::FeedOptions feed = state_->adopt(address, decoding);
  const feeds::UdpFeedOptions udp = udp_options_of(address, decoding, options);
  require(!feed.feed || feeds::is_sent_over_udp(*feed.feed), address,
          "that feed is a kind of file.");
  const bool is_mold = decoding.protocol ? decoding.protocol->split == split_mold_udp64
                                         : !feed.feed || feeds::can_be_recovered(*feed.feed);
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
  return std::make_unique<Listener>(
      feeds::open_udp_feed(input, state_->schema, udp, std::move(receivers)), options.reorder);
}

const std::vector<std::string>& FeedSet::addresses() const noexcept { return state_->addresses; }

const NameTable& FeedSet::names() const noexcept { return state_->names; }

std::vector<std::string> FeedSet::losses() const {
  return state_->findings(&feeds::Findings::losses);
}

std::vector<std::string> FeedSet::notes() const {
  return state_->findings(&feeds::Findings::notes);
}

}  // namespace tapeline
