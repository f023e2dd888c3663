#include "simulation/pipeline/dialects.hpp"

#include <array>

#include "feeds/pillar/channel.hpp"

namespace tapeline::simulation::pipeline {
namespace {

using test::big_endian;
using test::little_endian;

constexpr auto whole_second = static_cast<std::uint64_t>(second);

std::uint64_t index_of(std::uint64_t id) { return id % 3 == 0 ? 1 : 2; }
std::uint64_t of_day(std::uint64_t time) { return time - static_cast<std::uint64_t>(midnight); }
std::string side_of(const Order& order) { return order.is_bid ? "B" : "S"; }
std::string padded(std::string text, std::size_t size, char with = ' ') {
  text.resize(size, with);
  return text;
}
std::string joined(const test::Messages& messages) {
  std::string body;
  for (const std::string& message : messages) {
    body += message;
  }
  return body;
}

std::string mold(const Packet& packet) {
  const std::string name = "DAY" + std::to_string(packet.session + 1);
  return packet.ends_session ? test::mold_end_of_session(name, packet.sequence)
                             : test::mold_packet(name, packet.sequence, packet.messages);
}

enum class ItchLayout : std::uint8_t { v50, v52, plus };

template <ItchLayout layout>
struct Itch {
  static std::string head(const char* type, std::uint64_t of, std::uint64_t tracking,
                          std::uint64_t time) {
    const std::string start = type + big_endian(index_of(of), 2);
    if (layout == ItchLayout::plus) {
      return "\4" + start + big_endian(time, 8);
    }
    return (layout == ItchLayout::v52 ? "\2" : "") + start + big_endian(tracking, 2) +
           big_endian(of_day(time), 6);
  }
  static std::string trade(std::uint64_t id, std::uint64_t time) {
    return head("P", id, 0, time) + big_endian(0, 8) + "B" + big_endian(size_of(id), 4) +
           padded_symbol(id) + big_endian(price_of(id), 4) + big_endian(id, 8);
  }
  static std::string filler(std::uint64_t id, std::uint64_t time) {
    return head("D", id, 0, time) + big_endian(id, 8);
  }
  static std::string change(const Change& change) {
    const Order& order = change.order;
    const std::string start =
        head(change.adds ? "A" : "D", order.id, change.id, change.time) + big_endian(order.id, 8);
    return change.adds ? start + side_of(order) + big_endian(size_of(order.id), 4) +
                             padded_symbol(order.id) + big_endian(order.price, 4)
                       : start;
  }
  static constexpr Dialect dialect(std::string_view name) {
    return {.name = name,
            .feed = "itch",
            .sessions = Dialect::Sessions::named,
            .trade = trade,
            .filler = filler,
            .packet = mold,
            .change = change,
            .names_venues = layout == ItchLayout::plus};
  }
};

struct Pillar {
  static std::string head(std::uint64_t id, std::uint64_t time) {
    return little_endian(time / whole_second, 4) + little_endian(time % whole_second, 4) +
           little_endian(index_of(id), 4) + little_endian(0, 4);
  }
  static std::string trade(std::uint64_t id, std::uint64_t time) {
    return test::pillar_message(220, head(id, time) + little_endian(id, 4) +
                                         little_endian(price_of(id), 4) +
                                         little_endian(size_of(id), 4) + "@   ");
  }
  static std::string filler(std::uint64_t id, std::uint64_t time) {
    return test::pillar_message(223, head(id, time) + little_endian(id, 16));
  }
  static std::string change(const Change& change) {
    const Order& order = change.order;
    const std::string start = little_endian(change.time % whole_second, 4) +
                              little_endian(index_of(order.id), 4) + little_endian(change.id, 4) +
                              little_endian(order.id, 8);
    return change.adds ? test::pillar_message(100, start + little_endian(order.price, 4) +
                                                       little_endian(size_of(order.id), 4) +
                                                       side_of(order) + "     " + '\0')
                       : test::pillar_message(102, start + '\0');
  }
  static test::Messages opening(std::uint64_t time) {
    return {test::pillar_message(1, little_endian(time, 8) + "\x0b\x01"),
            testing::pillar::mapping(1, "IBM"), testing::pillar::mapping(2, "GE")};
  }
  static std::string packet(const Packet& packet) {
    using enum test::PillarFlag;
    test::PillarFlag flag = packet.sequence == 1 ? reset : original;
    flag = packet.messages.empty() ? heartbeat : flag;
    return test::pillar_packet(packet.is_reply ? retransmission : flag, packet.sequence,
                               packet.sent, packet.messages);
  }
};

struct Iex {
  static std::string head(const char* type, std::uint64_t id, std::uint64_t time) {
    return type + little_endian(0, 1) + little_endian(time, 8) + padded_symbol(id);
  }
  static std::string terms(std::uint64_t id) {
    return little_endian(size_of(id), 4) + little_endian(price_of(id), 8) + little_endian(id, 8);
  }
  static std::string trade(std::uint64_t id, std::uint64_t time) {
    return head("T", id, time) + terms(id);
  }
  static std::string filler(std::uint64_t id, std::uint64_t time) {
    return head("Q", id, time) + terms(id) + little_endian(0, 4);
  }
  // It is a quote, and bytes past its end keep it unlike any other.
  static std::string change(const Change& change) {
    const auto field = [&change](std::size_t index, std::size_t size) {
      return little_endian(static_cast<std::uint64_t>(change.top[index]), size);
    };
    return head("Q", change.order.id, change.time) + field(1, 4) + field(0, 8) + field(2, 8) +
           field(3, 4) + little_endian(change.id, 4);
  }
  static std::string packet(const Packet& packet) {
    return test::iex_packet(std::uint32_t(packet.session + 1), packet.sequence, packet.sent,
                            packet.messages);
  }
};

struct Pitch {
  static std::string message(std::uint64_t type, std::uint64_t time, const std::string& body) {
    return little_endian(body.size() + 6, 1) + little_endian(type, 1) +
           little_endian(time % whole_second, 4) + body;
  }
  static std::string terms(const Order& order) {
    return little_endian(order.id, 8) + side_of(order) + little_endian(size_of(order.id), 4) +
           padded(symbol_of(order.id), 6) + little_endian(order.price, 8);
  }
  static std::string trade(std::uint64_t id, std::uint64_t time) {
    return message(0x2a, time, terms({id, true, price_of(id)}) + little_endian(id, 8));
  }
  static std::string filler(std::uint64_t id, std::uint64_t time) {
    return message(0x29, time, little_endian(id, 8));
  }
  static std::string change(const Change& change) {
    return change.adds ? message(0x21, change.time, terms(change.order) + '\1')
                       : filler(change.order.id, change.time);
  }
  static std::string second(std::uint64_t time) {
    return "\x06\x20" + little_endian(of_day(time) / whole_second, 4);
  }
  static test::Messages opening(std::uint64_t time) {
    const auto trading = [time](const char* symbol) {
      return message(0x31, time, padded(symbol, 8) + "T0  ");
    };
    // A run's days begin in one second, so only the time reference tells their first messages
    // apart.
    const std::string reference =
        "\x12\xb1" + little_endian(static_cast<std::uint64_t>(midnight) / whole_second, 4) +
        little_endian(of_day(time) / whole_second, 4) + little_endian(time % whole_second, 4) +
        little_endian(2023'11'14, 4);
    return {reference, second(time), trading("IBM"), trading("GE")};
  }
  static std::string packet(const Packet& packet) {
    const std::string body = joined(packet.messages);
    return little_endian(body.size() + 8, 2) + little_endian(packet.messages.size(), 1) + '\7' +
           little_endian(packet.sequence, 4) + body;
  }
};

struct Memoir {
  static std::string message(std::uint64_t type, std::uint64_t time, std::uint64_t security,
                             const std::string& body) {
    return big_endian(body.size() + 10, 2) + big_endian(type, 1) + "\2\1\3" + big_endian(time, 8) +
           big_endian(security, 2) + body;
  }
  static std::string terms(std::uint64_t id, std::uint64_t price) {
    return big_endian(size_of(id), 4) + big_endian(price * 100, 8);
  }
  static std::string trade(std::uint64_t id, std::uint64_t time) {
    return message(14, time, index_of(id), big_endian(id, 8) + terms(id, price_of(id)));
  }
  static std::string filler(std::uint64_t id, std::uint64_t time) {
    return message(11, time, index_of(id), big_endian(id, 8));
  }
  static std::string change(const Change& change) {
    const Order& order = change.order;
    return change.adds
               ? message(10, change.time, index_of(order.id),
                         big_endian(order.id, 8) + side_of(order) + terms(order.id, order.price))
               : filler(order.id, change.time);
  }
  static test::Messages opening(std::uint64_t time) {
    const auto listing = [time](std::uint64_t security, const char* symbol) {
      return message(1, time, security,
                     padded(symbol, 12, '\0') + big_endian(100, 4) + big_endian(10'000, 10));
    };
    return {listing(1, "IBM"), listing(2, "GE"), message(3, time, 1, "TX"),
            message(3, time, 2, "TX")};
  }
  static std::string packet(const Packet& packet) {
    const std::string header = '\x12' + big_endian(0x5553'4531'64e4'0000 + packet.session, 8);
    if (packet.messages.empty()) {
      return big_endian(packet.ends_session ? 1 : 0, 1) + header +
             big_endian(packet.sequence - 1, 8);
    }
    // After its session, the rest is as in MoldUDP64.
    return '\2' + header + test::mold_packet("", packet.sequence, packet.messages).substr(10);
  }
};

struct Cts {
  static std::string stamp(std::uint64_t time) {
    return big_endian(time / whole_second, 4) + big_endian(time % whole_second, 4);
  }
  static std::string message(const char* type, std::uint64_t time, std::uint64_t reference,
                             const std::string& body = "") {
    return big_endian(body.size() + 26, 2) + type + stamp(time) + big_endian(0, 5) +
           big_endian(reference, 8) + body;
  }
  static std::string trade(std::uint64_t id, std::uint64_t time) {
    return message("TRN", time, id,
                   padded(symbol_of(id), 11) + "0    " + big_endian(price_of(id) * 100ULL, 8) +
                       big_endian(size_of(id) * 1'000'000ULL, 8) + '\0' + "00 " + big_endian(0, 8) +
                       " N0 AA");
  }
  // It gives price bands.
  static std::string filler(std::uint64_t id, std::uint64_t time) {
    return message("TSN", time, id, padded(symbol_of(id), 12) + std::string(32, '\0') + "F     ");
  }
  static test::Messages opening(std::uint64_t time) { return {message("CLS", time, 0)}; }
  static std::string packet(const Packet& packet) {
    const auto sent = static_cast<std::uint64_t>(packet.sent);
    const bool is_heartbeat = packet.messages.empty();
    test::Messages messages =
        is_heartbeat ? test::Messages{message("CTS", sent, 0)} : packet.messages;
    for (char place = 0; std::string & one : messages) {
      one[13] = ++place;
    }
    const std::string body = joined(messages);
    const std::string header = '\2' + big_endian(body.size() + 20, 2) + "TO" +
                               big_endian(packet.sequence - (is_heartbeat ? 1 : 0), 4) +
                               big_endian(messages.size(), 1) + stamp(sent);
    std::uint64_t sum = 0;
    for (const char byte : header + body) {
      sum += static_cast<unsigned char>(byte);
    }
    return header + big_endian(sum, 2) + body;
  }
};

struct Utdf {
  static std::string head(const char* type, std::uint64_t id, std::uint64_t time) {
    return type + big_endian(time, 8) + big_endian(time, 8) + big_endian(id, 8);
  }
  static std::string trade(std::uint64_t id, std::uint64_t time) {
    return head("1TNQ ", id, time) + big_endian(0, 8) + padded(symbol_of(id), 11) +
           big_endian(id, 8) + big_endian(price_of(id) * 100ULL, 8) +
           big_endian(size_of(id) * 1'000'000ULL, 8) + "@    " + big_endian(0, 2) + "00";
  }
  // It gives price bands.
  static std::string filler(std::uint64_t id, std::uint64_t time) {
    return head("1APE ", id, time) + padded(symbol_of(id), 11) + "B" + big_endian(time, 8) +
           big_endian(1, 8) + big_endian(2, 8);
  }
};

using enum Dialect::Sessions;

constexpr auto all_dialects = std::to_array<Dialect>({
    Itch<ItchLayout::v50>::dialect("ITCH 5.0"),
    Itch<ItchLayout::v50>::dialect("ITCH 5.0"),
    {"Pillar", "pillar", unnamed_keeping_orders, Pillar::trade, Pillar::filler, Pillar::packet,
     Pillar::change, Pillar::opening},
    {"IEX", "iex", named, Iex::trade, Iex::filler, Iex::packet, Iex::change},
    Itch<ItchLayout::v52>::dialect("ITCH 5.2"),
    Itch<ItchLayout::plus>::dialect("TotalView Plus"),
    {"PITCH", "pitch", unnamed, Pitch::trade, Pitch::filler, Pitch::packet, Pitch::change,
     Pitch::opening, Pitch::second},
    {"MEMOIR", "memoir", named_with_directory, Memoir::trade, Memoir::filler, Memoir::packet,
     Memoir::change, Memoir::opening},
    {.name = "CTS",
     .feed = "cts",
     .sessions = unnamed,
     .trade = Cts::trade,
     .filler = Cts::filler,
     .packet = Cts::packet,
     .opening = Cts::opening,
     .opens_alone = true,
     .names_venues = true,
     .has_replay = false},
    {.name = "UTDF",
     .feed = "utdf",
     .sessions = named,
     .trade = Utdf::trade,
     .filler = Utdf::filler,
     .packet = mold,
     .names_venues = true},
});

}  // namespace

std::span<const Dialect> dialects() { return all_dialects; }

}  // namespace tapeline::simulation::pipeline
