#include "feeds/wire/capture/checksum_judge.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include <fmt/core.h>

namespace tapeline::feeds {
namespace {

// A flow with fewer checksums than this may exist only because damage changed an address.
constexpr std::uint64_t fewest_of_a_real_flow = 3;
constexpr std::size_t flows_between_prunings = 4096;

struct Wording {
  std::string_view fault;
  std::string_view name;
  std::string_view usual_causes;
};
constexpr std::array<Wording, 2> wordings{
    {{"its UDP checksum shows damage", "UDP checksums", "offload or with rewritten addresses"},
     {"its Ethernet FCS shows damage", "Ethernet FCS",
      "a tap's trailer or with rewritten addresses"}}};

}  // namespace

std::uint64_t ChecksumJudge::Key::sum() const noexcept {
  return (source % 0xffff + destination.high % 0xffff + destination.low % 0xffff +
          destination.port) %
         0xffff;
}

std::uint64_t ChecksumJudge::History::add_failure() {
  if (failures.empty() || failures.back().end != count) {
    failures.push_back({count, count});
  }
  Run& run = failures.back();
  run.end = ++count;
  return run.end - run.first;
}

ChecksumJudge::History::Votes ChecksumJudge::History::around(std::uint64_t place) const noexcept {
  const std::uint64_t first = place - std::min(place, reach);
  const std::uint64_t end = std::min(count, place + reach + 1);
  std::uint64_t fail = 0;
  for (const Run& run : failures) {
    if (run.first >= end) {
      break;
    }
    fail += std::clamp(run.end, first, end) - std::max(run.first, first);
  }
  return {.hold = end - first - fail, .fail = fail};
}

void ChecksumJudge::record(const Datagram& datagram, std::optional<Suspect>& suspect) {
  const Key key{datagram.source, datagram.destination};
  const std::uint64_t mixed =
      (key.source << 16U) ^ (key.destination.low << 24U) ^ key.destination.port;
  Flow*& cached = by_hash_[(mixed * 0x9e37'79b9'7f4a'7c15U) >> 56U];
  if (cached == nullptr || cached->key != key) [[unlikely]] {
    cached = &find_or_add(key);
  }
  Flow& flow = *cached;
  const std::array checksums{datagram.udp_checksum, datagram.fcs};
  for (std::size_t kind = 0; kind < checksums.size(); ++kind) {
    if (checksums[kind] == Checksum::holds) {
      ++flow.histories[kind].count;
    } else if (checksums[kind] == Checksum::fails) {
      record_failure(flow, kind, suspect);
    }
  }
}

void ChecksumJudge::record_failure(Flow& flow, std::size_t kind, std::optional<Suspect>& suspect) {
  History& history = flow.histories[kind];
  // So many in a row are a majority whatever follows, which spares an offloading sender the rest.
  if (history.add_failure() > reach && !flow.origin && flow.suspects == 0) {
    excuse(flow, kind);
    return;
  }
  if (!suspect) {
    suspect = {&flow};
    ++flow.suspects;
  }
  suspect->places[kind] = history.count - 1;
}

// Noise to ever new ports must not fill the memory, so flows that stayed short are forgotten.
ChecksumJudge::Flow& ChecksumJudge::find_or_add(const Key& key) {
  if (flows_.size() >= prune_at_) {
    std::erase_if(flows_, [](const auto& entry) {
      const Flow& flow = entry.second;
      return flow.suspects == 0 && std::ranges::all_of(flow.histories, [](const History& history) {
               return history.count < fewest_of_a_real_flow;
             });
    });
    by_hash_.fill(nullptr);
    prune_at_ = 2 * flows_.size() + flows_between_prunings;
  }
  Flow& flow = flows_[key];
  flow.key = key;
  return flow;
}

bool ChecksumJudge::needs_more(const Suspect& suspect) noexcept {
  for (std::size_t kind = 0; kind < suspect.places.size(); ++kind) {
    const History& history = suspect.flow->histories[kind];
    if (const auto place = suspect.places[kind]; place && history.count <= *place + reach) {
      const auto [hold, fail] = history.around(*place);
      if (std::max(hold, fail) <= reach) {
        return true;
      }
    }
  }
  return false;
}

void ChecksumJudge::judge(const Suspect& suspect, Datagram& datagram) {
  Flow& flow = *suspect.flow;
  --flow.suspects;
  for (std::size_t kind = 0; kind < suspect.places.size(); ++kind) {
    const std::optional<std::uint64_t> place = suspect.places[kind];
    if (!place) {
      continue;
    }
    History& history = flow.histories[kind];
    while (history.failures.front().end + reach <= *place) {
      history.failures.pop_front();
    }
    const auto [hold, fail] = history.around(*place);
    const bool mostly_holds = hold >= fail;
    if (mostly_holds || has_strayed(flow, kind, *place, datagram)) {
      const Key sent_as = mostly_holds ? flow.key : flow.origin.value_or(flow.key);
      datagram = {.kind = Datagram::Kind::malformed,
                  .destination = sent_as.destination,
                  .fault = wordings[kind].fault};
    } else {
      excuse(flow, kind);
    }
  }
}

void ChecksumJudge::excuse(const Flow& flow, std::size_t kind) noexcept {
  if (excused_[kind].count++ == 0) {
    excused_[kind].first = flow.key.destination;
  }
}

// A stuck bit can send many datagrams astray. Their checksums then hold for the true address.
bool ChecksumJudge::has_strayed(Flow& flow, std::size_t kind, std::uint64_t place,
                                const Datagram& datagram) const noexcept {
  const bool is_short = flow.histories[kind].count < fewest_of_a_real_flow;
  if (is_short || place == 0) {
    flow.origin = nearest_sound_flow(flow.key, kind);
  }
  // One in 65,535 of any failing checksums would hold by chance, so all of the flow's must.
  if (flow.origin && !is_short &&
      (datagram.udp_error == 0 ||
       (flow.origin->sum() + datagram.udp_error) % 0xffff != flow.key.sum())) {
    flow.origin.reset();
  }
  return flow.origin.has_value();
}

// Of the flows whose checksums hold and that share its source or its destination, the one that is
// the fewest flipped bits away.
std::optional<ChecksumJudge::Key> ChecksumJudge::nearest_sound_flow(
    const Key& stray, std::size_t kind) const noexcept {
  const auto& [source, destination] = stray;
  std::optional<Key> nearest;
  int least = std::numeric_limits<int>::max();
  for (const auto& [key, flow] : flows_) {
    const History& history = flow.histories[kind];
    if (history.count == 0 || (key.source != source && key.destination != destination)) {
      continue;
    }
    const auto [hold, fail] = history.around(history.count - 1);
    const int bits = std::popcount(key.source ^ source) +
                     std::popcount(key.destination.high ^ destination.high) +
                     std::popcount(key.destination.low ^ destination.low) +
                     std::popcount(unsigned{key.destination.port} ^ destination.port);
    if (hold >= fail && bits < least) {
      least = bits;
      nearest = key;
    }
  }
  return nearest;
}

void ChecksumJudge::report(Findings& findings) const {
  for (std::size_t kind = 0; kind < excused_.size(); ++kind) {
    if (const auto& [count, first] = excused_[kind]; count > 0) {
      findings.note(fmt::format(
          "most packets to {} fail their {}, as with {}, so such packets were read unchecked ({}).",
          first.text(), wordings[kind].name, wordings[kind].usual_causes, count));
    }
  }
}

}  // namespace tapeline::feeds
