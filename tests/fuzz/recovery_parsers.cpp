#include <array>

#include "feeds/feed_rig.hpp"
#include "feeds/io/input/book_keeper.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/recovery_service.hpp"
#include "feeds/io/input/session_name.hpp"
#include "feeds/wire/recovery/login_file.hpp"
#include "feeds/wire/replay/stream_archive.hpp"
#include "feeds/wire/streams/stream_decoder.hpp"
#include "fuzz/parsers.hpp"

namespace tapeline::fuzz {
namespace {

using namespace feeds;

Login some_login() {
  return {{"user", "u"},      {"password", "p"},    {"token", "t"},
          {"source_id", "s"}, {"gap_session", "g"}, {"spin_session", "s"}};
}

/// An input's first byte chooses a feed with its low half, and a variant with its high half.
struct Choice {
  explicit Choice(char byte) : is_variant((byte & 0x10) != 0) {
    constexpr auto feeds =
        std::to_array<std::string_view>({"itch", "pillar", "iex", "memoir", "pitch"});
    protocol =
        catalogue().protocol_of(feeds.at((static_cast<unsigned char>(byte) & 0xfU) % feeds.size()));
    // The second is channel 1 and session 1 of IEX's TOPS. MEMX takes its first eight bytes.
    session = protocol->feed == "pitch" ? session_of_channel(1)
                                        : Frame::Session{3, static_cast<char>(0x80), 1, 0, 0, 0, 1};
  }

  bool is_variant;
  const Protocol* protocol = nullptr;
  Frame::Session session{};
};

/// A server that sends its bytes and closes.
class Script final : public Connection, public AnswerGroup {
 public:
  explicit Script(std::string_view bytes) noexcept : rest_(bytes) {}

  void send(std::string_view /*bytes*/) override {}
  void renew() override {}
  void keep_alive(std::string_view /*heartbeat*/) override {}
  [[nodiscard]] std::string_view read(std::size_t size) override {
    if (size > rest_.size()) {
      throw ServiceFault("it closed the connection.");
    }
    exact_ = std::vector<char>(rest_.begin(), rest_.begin() + size);
    rest_.remove_prefix(size);
    return {exact_.data(), size};
  }
  [[nodiscard]] std::string_view next_datagram() override {
    return read(wire::little<std::uint16_t>(read(2), 0));
  }

 private:
  std::string_view rest_;
  std::vector<char> exact_;
};

/// A server's fault is shown to the user, as a FeedError is.
void as_a_client(const auto& converse) try { converse(); } catch (const ServiceFault& fault) {
  throw FeedError(fault.what());
}

}  // namespace

void parse_snapshot(std::string_view bytes, Lines& records) {
  if (bytes.empty()) {
    return;
  }
  const Choice choice(bytes[0]);
  const Protocol& protocol = *choice.protocol;
  const SnapshotService& service = *protocol.snapshots;
  const ServiceRequest request{
      choice.is_variant ? ServiceRequest::Kind::names : ServiceRequest::Kind::snapshot,
      {choice.session, 1, 0}};
  Script server(bytes.substr(1));
  Snapshot snapshot;
  as_a_client([&] {
    snapshot = service.fetch != nullptr ? service.fetch(server, request, some_login())
                                        : service.read_answer(server, request);
  });

  testing::FeedRig rig;
  rig.input.options.feed = protocol.feed;
  rig.schema.kinds = {true, true, true, true};
  StreamDecoder stream(*protocol.transport, {}, rig.input, rig.schema, rig.queue, 0);
  SnapshotDecoder& decoder = *stream.snapshot_decoder();
  stream.books()->begin_restoring();
  decoder.start_snapshot();
  snapshot.for_each([&](std::string_view message) {
    stream.restore(decoder, {{&message, 1}, 0, {}, true, {.input = &rig.input}});
    records.push_back(in_hex(message));
  });
  if (!rig.take_lines().empty()) {
    throw std::logic_error("half a snapshot has given records");
  }
}

void parse_gap_fill(std::string_view bytes, Lines& records) {
  const Choice choice(bytes.empty() ? '\0' : bytes[0]);
  const ReplayService& service = replay_service_of(choice.protocol);
  if (service.fetch == nullptr) {
    return;
  }
  Script server(bytes.substr(1));
  as_a_client([&] {
    service.fetch(server, {choice.session, 1, 100}, some_login(),
                  [&records](std::string_view packet) { records.push_back(in_hex(packet)); });
  });
}

void parse_responses(std::string_view bytes, Lines& records) {
  const Choice choice(bytes.empty() ? '\0' : bytes[0]);
  const MakeRequestSession make_session = replay_service_of(choice.protocol).make_session;
  if (make_session == nullptr) {
    return;
  }
  bytes.remove_prefix(1);
  const auto session = make_session(some_login());
  RequestSession::Output output;
  session->ask({ServiceRequest::Kind::replay, {choice.session, 1, 10}, 11, 1}, 0, output);
  if (choice.protocol->snapshots->make_session != nullptr) {
    session->ask({ServiceRequest::Kind::snapshot, {choice.session, 1, 10}, 11, 1}, 0, output);
  }
  as_a_client([&] {
    for (std::size_t used = 1; used > 0;) {
      used = session->receive(bytes, 0, output);
      bytes.remove_prefix(used);
      records = output.news;
    }
  });
}

void parse_requests(std::string_view bytes, Lines& records) {
  if (bytes.empty()) {
    return;
  }
  const Choice choice(bytes[0]);
  const Protocol& protocol = *choice.protocol;
  StreamArchive messages("/tmp", nullptr, nullptr);
  StreamArchive image("/tmp", protocol.snapshots, nullptr);
  messages.session = image.session = choice.session;
  const auto serve = [&](Serve service, ServedStream* stream, std::string_view request) {
    Caller caller{{&stream, 1},
                  [&records](std::string_view answer) {
                    records.push_back(in_hex(answer));
                    return true;
                  },
                  /*is_tcp=*/choice.is_variant};
    if (service(request, caller) > request.size()) {
      throw std::logic_error("a request is longer than its bytes");
    }
  };
  for_each_piece(bytes.substr(1), [&](std::string_view piece, std::size_t is_request) {
    if (is_request != 0) {
      serve(protocol.transport->replay->serve, &messages, piece);
      serve(protocol.snapshots->serve, &image, piece);
    } else if (const Frame frame{.sequence = messages.end, .messages = {piece}};
               !messages.keep(frame, {}) || !image.keep(frame, {})) {
      throw std::logic_error("one channel is taken for two");
    }
  });
}

void parse_login_file(std::string_view bytes, Lines& records) {
  for (const auto& [key, value] :
       parse_login("login", bytes, catalogue().protocol_of("itch")->snapshots->login)) {
    records.push_back(value);
  }
}

}  // namespace tapeline::fuzz
