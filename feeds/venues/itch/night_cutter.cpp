// A cut of ITCH 5.2 or TotalView Plus is a cut of each of its sessions.

#include <algorithm>
#include <utility>

#include "feeds/venues/itch/cutter.hpp"
#include "feeds/venues/itch/night_messages.hpp"

namespace tapeline::feeds::itch {
namespace {

class NightCutter final : public Cutter {
 public:
  explicit NightCutter(Version version) : version_(version), unheard_(make_cutter(version)) {}

  [[nodiscard]] std::optional<Key> key_of(std::string_view message) const override {
    if (!is_whole(version_, message)) {
      return std::nullopt;
    }
    const std::optional<Key> locate = unheard_->key_of(message.substr(1));
    return locate ? std::optional((*locate * session_count) + session_of(message[0]))
                  : std::nullopt;
  }

  [[nodiscard]] std::string symbol_in(std::string_view message) override {
    return is_whole(version_, message) ? follow(message).symbol_in(message.substr(1)) : "";
  }

  void add(std::string_view message) override {
    if (is_whole(version_, message)) {
      follow(message).add(message.substr(1));
    }
  }

  void prefetch(std::span<const std::string_view> messages) const noexcept override {
    for (const std::string_view message : messages) {
      if (is_whole(version_, message)) {
        const std::string_view body = message.substr(1);
        cutter_of(message[0]).prefetch({&body, 1});
      }
    }
  }

  void on_gap() override {
    for (Session& session : sessions_) {
      session.has_gap = true;
    }
  }

  [[nodiscard]] std::vector<std::string> restate(std::string_view last) const override {
    std::vector<std::string> all;
    for (const Session& session : sessions_) {
      std::vector<std::string> bodies =
          session.cutter->restate(is_whole(version_, last) ? last.substr(1) : "");
      // A decoder that sees an opening takes the session's books to be whole.
      std::erase_if(
          bodies, [&](const std::string& body) { return session.has_gap && is_event(body, 'O'); });
      // A close ends the session's orders, so it must follow them.
      std::ranges::stable_partition(bodies,
                                    [](const std::string& body) { return !is_event(body, 'C'); });
      for (const std::string& body : bodies) {
        all.push_back(message_of(session.byte, body));
      }
    }
    return all;
  }

  [[nodiscard]] std::string without_trade(std::string_view message) const override {
    if (!is_whole(version_, message)) {
      return std::string(message);
    }
    const std::string body = cutter_of(message[0]).without_trade(message.substr(1));
    return body.empty() ? body : message_of(message[0], body);
  }

 private:
  struct Session {
    char byte;
    std::unique_ptr<Cutter> cutter;
    bool has_gap = false;
  };

  /// The cutter of the message's session, which is a new one at an opening.
  Cutter& follow(std::string_view message) {
    if (is_event(message.substr(1), 'O')) {
      std::erase_if(sessions_, [&](const Session& session) { return session.byte == message[0]; });
    }
    const auto found = std::ranges::find(sessions_, message[0], &Session::byte);
    if (found != sessions_.end()) {
      return *found->cutter;
    }
    sessions_.push_back({message[0], make_cutter(version_)});
    return *sessions_.back().cutter;
  }

  [[nodiscard]] const Cutter& cutter_of(char byte) const noexcept {
    const auto found = std::ranges::find(sessions_, byte, &Session::byte);
    return found != sessions_.end() ? *found->cutter : *unheard_;
  }

  /// A body that was made with the length of 5.0 is given no extended life.
  [[nodiscard]] std::string message_of(char byte, const std::string& body) const {
    std::string message = byte + body;
    message.resize(std::max(message.size(), 1 + body_lengths(version_)[body[0]]), 'N');
    return message;
  }

  Version version_;
  std::unique_ptr<const Cutter> unheard_;  // It stands for a session that has had no message.
  std::vector<Session>
      sessions_;  // In the order in which they began, which decides who holds a book.
};

}  // namespace

std::unique_ptr<Cutter> make_night_cutter(Version version) {
  return std::make_unique<NightCutter>(version);
}

}  // namespace tapeline::feeds::itch
