// Each venue's decoder alone, beside that of ITCH 5.0. A generated capture's line A is split into
// messages beforehand, so the time is that from a message to its trade in the input's queue.

#include <chrono>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iterator>

#include <fmt/core.h>
#include <unistd.h>

#include <tapeline/perf/market.hpp>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/wire/streams/stream_decoder.hpp"
#include "perf/benchmarks/race.hpp"

namespace tapeline::perf {
namespace {

/// The first channel of a generated venue, in memory.
class Channel {
 public:
  Channel(std::string_view name, market::Venue venue, std::string_view feed, std::size_t channels)
      : input_{std::string(name), 0, {std::string(feed)}},
        transport_(feeds::catalogue().protocol_of(feed)->transport) {
    const std::filesystem::path folder =
        std::filesystem::temp_directory_path() / fmt::format("tapeline-decoders-{}", ::getpid());
    market::generate({.events = 2'000'000 * channels * scale(),
                      .symbols = 8000,
                      .live_orders = 500'000 * channels,
                      .venues = {venue},
                      .formats = {market::Format::captures}},
                     folder);
    std::ifstream file(folder / fmt::format("{}.pcap", name), std::ios::binary);
    split(std::string(std::istreambuf_iterator<char>(file), {}));
    std::filesystem::remove_all(folder);
  }

  /// Returns nanoseconds for each message.
  double decode() {
    constexpr std::size_t lookahead = 8;  // In packets, as a merge of captures has it.
    NameTable names;
    const feeds::TradeSchema schema{&names};
    feeds::TradeQueue queue;
    feeds::StreamDecoder decoder(*transport_, {}, input_, schema, queue, 0);
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t index = 0; index < packets_.size(); ++index) {
      if (index + lookahead < packets_.size()) {
        decoder.prefetch(packets_[index + lookahead].messages);
      }
      decoder.decode(packets_[index]);
      queue.clear();
    }
    const std::chrono::duration<double, std::nano> elapsed =
        std::chrono::steady_clock::now() - start;
    verify(queue.given() > messages_.size() / 100 && decoder.outlet().tally().rejected == 0);
    return elapsed.count() / static_cast<double>(messages_.size());
  }

 private:
  // The packets are laid end to end, so that no time goes on fetching them.
  void split(std::string_view capture) {
    constexpr std::size_t file_header = 24;
    constexpr std::size_t record_header = 16;
    constexpr std::size_t udp_at = record_header + 34;
    constexpr int line_a_of_first_channel = 11;
    std::vector<std::size_t> counts;
    Frame frame;
    datagrams_.reserve(capture.size());
    for (auto rest = capture.substr(file_header); !rest.empty();
         rest.remove_prefix(record_header + feeds::wire::little<std::uint32_t>(rest, 8))) {
      const std::size_t size = feeds::wire::big<std::uint16_t>(rest, udp_at + 4) - 8U;
      if (feeds::wire::big<std::uint16_t>(rest, udp_at + 2) % 100 != line_a_of_first_channel) {
        continue;
      }
      datagrams_ += rest.substr(udp_at + 8, size);
      verify(transport_->split(std::string_view(datagrams_).substr(datagrams_.size() - size), frame)
                 .empty());
      const std::int64_t time = (feeds::wire::little<std::uint32_t>(rest, 0) * 1'000'000'000LL) +
                                feeds::wire::little<std::uint32_t>(rest, 4);
      packets_.push_back({{}, frame.sequence, frame.sent, false, {time, true, &input_}});
      messages_.insert(messages_.end(), frame.messages.begin(), frame.messages.end());
      counts.push_back(frame.messages.size());
    }
    std::span<const std::string_view> rest = messages_;
    for (std::size_t index = 0; index < packets_.size(); ++index) {
      packets_[index].messages = rest.first(counts[index]);
      rest = rest.subspan(counts[index]);
    }
  }

  feeds::FeedInput input_;
  const feeds::Transport* transport_;
  std::string datagrams_;
  std::vector<std::string_view> messages_;
  std::vector<feeds::Delivery> packets_;
};

void decoders(benchmark::State& state) {
  using enum market::Venue;
  std::deque<Channel> channels;
  Race race(Race::Cores::one);
  std::vector<Target> targets;
  const auto add = [&](const std::string& title, Channel& channel) {
    race.add(title, [&channel] { return channel.decode(); });
    targets.push_back({{"tapeline"}, 1 / 1.5, title});
  };
  // Every other is compared with the one that bears this name.
  race.add("tapeline",
           [&itch = channels.emplace_back("psx", psx, "itch", 1)] { return itch.decode(); });
  add("ITCH 5.2", channels.emplace_back("nasdaq", nasdaq, "itch", 1));
  add("TotalView Plus", channels.emplace_back("texas", texas, "itch", 1));
  add("PITCH", channels.emplace_back("bzx", bzx, "pitch", 2));
  add("MEMOIR", channels.emplace_back("memx", memx, "memoir", 1));
  add("CTS", channels.emplace_back("cts", cts, "cts", 1));
  add("UTDF", channels.emplace_back("utdf", utdf, "utdf", 1));
  race.run(state, "a decoder, beside ITCH 5.0's", targets, [] {});
}

BENCHMARK(decoders)->Iterations(9)->Repetitions(1)->UseManualTime();

}  // namespace
}  // namespace tapeline::perf
