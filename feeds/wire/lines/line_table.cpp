#include "feeds/wire/lines/line_table.hpp"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/lines/kinship.hpp"
#include "feeds/wire/lines/stream.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::size_t most_unknown_addresses = 1024;

bool is_wanted(const Address& destination, const FeedOptions& options) {
  return !options.stream || destination == options.stream || destination == options.line_b;
}

}  // namespace

Line* LineTable::find(const FeedInput* input, const Address& destination) const {
  const auto found = by_key_.find({input, destination});
  return found == by_key_.end() ? nullptr : found->second;
}

void LineTable::classify(const Address& destination, LineDatagram& datagram, Frame& frame) {
  if (datagram.line == nullptr) {
    classify_new(destination, datagram, frame);
    return;
  }
  if (datagram.fault.empty()) {
    datagram.fault = datagram.line->split(datagram.bytes, frame);
  }
  count_on_line(datagram);
}

void LineTable::end_capture(const FeedInput& input) {
  for (Line* const line : by_input_[&input]) {
    AtAddress& there = by_address_[line->address];
    --there.open;
    there.ended.push_back(line);
  }
  by_input_.erase(&input);
}

// Looking for the kin of each file's lines anew would cost the square of the number of files.
Line* LineTable::carry_on(Line fresh, const Frame& frame, std::int64_t now) {
  // Where files overlap, a reset in one of them could make an older line look like the right one.
  AtAddress& there = by_address_[fresh.address];
  if (there.open > 0 || there.ended.empty() || frame.kind != Frame::Kind::data) {
    return nullptr;
  }
  Line* const line =
      std::ranges::max(there.ended, {}, [](const Line* one) { return one->last.now; });
  fresh.hear(frame, now);
  if (!goes_straight_on(*line, fresh) ||
      !are_read_alike(fresh.input->options, line->input->options) ||
      (line->stream != nullptr && line->stream->is_too_late_for(fresh))) {
    return nullptr;
  }
  std::erase(there.ended, line);
  line->later_inputs.push_back(fresh.input);
  if (line->stream != nullptr) {
    line->stream->hand_over(*line);
  }
  return line;
}

void LineTable::classify_new(const Address& destination, LineDatagram& datagram, Frame& frame) {
  FeedInput& input = *datagram.arrival.input;
  Skipped& skipped = skipped_in(input);
  if (!is_wanted(destination, input.options)) {
    ++skipped.unwanted;
    return;
  }
  Unknown unknown{.first = datagram.arrival};
  const Transport* const transport = recognise(datagram, frame, unknown);
  const auto earlier = skipped.addresses.find(destination);
  if (transport == nullptr) {
    ++skipped.unknown;
    // Noise to many ports must leave room for an address that may hold trades.
    const std::size_t room = most_unknown_addresses * (unknown.may_hold_trades ? 2 : 1);
    if (earlier != skipped.addresses.end() || skipped.addresses.size() < room) {
      skipped.addresses[destination].add(unknown);
    }
    return;
  }
  Line fresh{.input = &input, .address = destination, .transport = transport};
  static_cast<void>(fresh.split(datagram.bytes, frame));  // It learns its channel.
  const bool starts_bad = earlier != skipped.addresses.end();
  datagram.line = starts_bad ? nullptr : carry_on(fresh, frame, datagram.now);
  if (datagram.line == nullptr && lines_.size() == most_lines) {
    throw FeedError(input.name, at_byte(datagram.arrival.offset),
                    fmt::format("the captures have more than {} lines. Merge fewer files at a "
                                "time, or choose an address with ,stream=HOST:PORT.",
                                most_lines));
  }
  Line& line = datagram.line != nullptr ? *datagram.line : lines_.emplace_back(fresh);
  datagram.line = by_key_[{&input, destination}] = &line;
  by_input_[&input].push_back(&line);
  ++by_address_[destination].open;
  ++line.packets;
  if (starts_bad) {
    const Unknown& before = earlier->second;
    note_malformed(line, before.fault.empty() ? "it is not like those that follow" : before.fault,
                   before.first);
    line.packets += line.malformed = before.packets;
    line.malformed_start = before.first;
    skipped.unknown -= before.packets;
    skipped.addresses.erase(earlier);
  }
}

const Transport* LineTable::recognise(const LineDatagram& datagram, Frame& frame,
                                      Unknown& otherwise) {
  if (!datagram.fault.empty()) {
    otherwise.fault = datagram.fault;
    otherwise.may_hold_trades = otherwise.is_damaged = true;
    return nullptr;
  }
  const FeedOptions& options = datagram.arrival.input->options;
  const Protocol* const named = protocol_named_by(options);
  for (const Transport* const transport :
       named != nullptr ? std::span(&named->transport, 1) : std::span(catalogue().transports)) {
    const std::string_view fault = transport->split(datagram.bytes, frame);
    if (fault.empty()) {
      return transport;
    }
    const bool is_unmistakable = frame.session != Frame::Session{};
    otherwise.fault = options.feed || is_unmistakable ? fault : otherwise.fault;
    otherwise.may_hold_trades |= is_unmistakable;
  }
  return nullptr;
}

void LineTable::disown(const Line& line) {
  Skipped& skipped = skipped_in(*line.input);
  skipped.unknown += line.packets;
  skipped.addresses[line.address].packets = line.packets;
}

LineTable::Skipped& LineTable::skipped_in(FeedInput& input) {
  return skipped_.try_emplace(&input, Skipped{.input = &input}).first->second;
}

std::uint64_t LineTable::skipped(const FeedInput& input) const noexcept {
  const auto found = skipped_.find(&input);
  return found == skipped_.end() ? 0 : found->second.unwanted + found->second.unknown;
}

void LineTable::finish() {
  for (const Line& line : lines_) {
    if (line.of_other_channels > 0) {
      line.input->findings.loss(fmt::format(
          "{} carries several channels, and only channel {} was read. The {} packets of the others "
          "were not. Capture each channel at the address and port that its venue gives it, or pass "
          "<<allow-loss>>.",
          line.address.text(), line.splitter.channel(), line.of_other_channels));
    }
  }
  for (const auto& [input, skipped] : skipped_) {
    report(skipped);
    for (const std::optional<Address>& named : {input->options.stream, input->options.line_b}) {
      if (named && !by_key_.contains({input, *named})) {
        skipped.input->findings.note(fmt::format(
            "no feed was sent to {}. `tapeline inspect` lists the addresses.", named->text()));
      }
    }
  }
}

void LineTable::report(const Skipped& skipped) {
  Findings& findings = skipped.input->findings;
  std::uint64_t harmless = skipped.unknown;
  const std::pair<const Address, Unknown>* busiest = nullptr;
  for (const auto& entry : skipped.addresses) {
    const auto& [address, unknown] = entry;
    if (unknown.is_a_loss()) {
      harmless -= unknown.packets;
      findings.loss(at_byte(unknown.first.offset),
                    fmt::format("none of the {} packets to {} could be read: {}. Choose other "
                                "addresses with ,stream=HOST:PORT, or pass <<allow-loss>>.",
                                unknown.packets, address.text(), unknown.fault));
    } else if (busiest == nullptr || unknown.packets > busiest->second.packets) {
      busiest = &entry;
    }
  }
  if (busiest != nullptr) {
    const auto& [address, unknown] = *busiest;
    findings.note(fmt::format(
        "UDP packets of no known feed were skipped ({}), {} of them to {}{}{}.", harmless,
        unknown.packets, address.text(),
        unknown.fault.empty() ? "" : ", where the first is refused because ", unknown.fault));
  }
}

}  // namespace tapeline::feeds
