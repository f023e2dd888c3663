#include "engine/plan/nats_spec.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include <tapeline/engine/quantities.hpp>

namespace tapeline::engine {
namespace {

using feeds::nats::Access;
using feeds::nats::Place;
using feeds::nats::ReaderOptions;

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [punctuation](char one) {
    return std::isalnum(static_cast<unsigned char>(one)) != 0 ||
           punctuation.find(one) != std::string_view::npos;
  });
}

bool parse_truth(std::string_view flag, std::string_view text) {
  return parse_choice<bool>(flag, text, {{"true", true}, {"false", false}});
}

class UrlParser {
 public:
  UrlParser(std::string where, PathOptions& split, std::string folder)
      : where_(std::move(where)), split_(&split), folder_(std::move(folder)) {}

  template <class Value>
  void read(std::string_view key, Value& value, const auto& parse) {
    if (const std::optional<std::string> text = take_option(*split_, key)) {
      value = parse(fmt::format("{}: {}=", where_, key), *text);
    }
  }
  void read_path(std::string_view key, std::string& path) {
    path = take_option(*split_, key).value_or("");
    path = path.empty() ? path : within(folder_, path);
  }
  void read_count(std::string_view key, auto& count, std::size_t most) {
    read(key, count, [most](std::string_view flag, std::string_view text) {
      return parse_count_up_to(most, flag, text);
    });
  }

  Place place() {
    constexpr std::size_t longest_name = 200;
    const std::string rest = split_->path.substr(nats_scheme.size());
    const std::size_t slash = std::min(rest.find('/'), rest.size());
    Place place{split_->path, servers(rest.substr(0, slash)),
                rest.substr(std::min(slash + 1, rest.size()))};
    if (!is_made_of(place.subject, "_-.") || place.subject.size() > longest_name ||
        ("." + place.subject + ".").find("..") != std::string::npos) {
      throw refuse(
          "a subject is words of letters, digits, _ and -, joined by dots, with no wildcard. Give "
          "one, as in nats://127.0.0.1:4222/tape.ny.");
    }
    place.stream = take_option(*split_, "stream").value_or("");
    if (!place.stream.empty() && !is_made_of(place.stream, "_-")) {
      throw refuse("stream= is letters, digits, _ and -. Choose another name.");
    }
    read_count("partitions", place.partitions, Place::most_partitions);
    read("timeout", place.timeout, parse_duration);
    place.access = access();
    return place;
  }

  [[nodiscard]] UsageError refuse(std::string_view why) const {
    return UsageError(fmt::format("{}: {}", where_, why));
  }

 private:
  [[nodiscard]] std::vector<std::string> servers(const std::string& text) const {
    if (!is_made_of(text, "_-.:,[]")) {
      throw refuse("it must begin with HOST:PORT, or several joined by commas. Name the server.");
    }
    std::vector<std::string> all = parse_list(where_, text);
    for (std::string& server : all) {
      const std::size_t colon = server.rfind(':');
      if (colon == std::string::npos || server.ends_with(']')) {
        server += ":4222";
      } else if (colon == 0) {
        throw refuse("it has a port and no host. Name the server.");
      } else {
        static_cast<void>(
            parse_count_up_to(65'535, where_ + ": the port", server.substr(colon + 1)));
      }
    }
    return all;
  }

  Access access() {
    Access access{.user = take_option(*split_, "user").value_or("")};
    read_path("password_file", access.password_file);
    read_path("token_file", access.token_file);
    read_path("creds", access.creds);
    read_path("nkey", access.nkey);
    read_path("ca", access.ca);
    read_path("cert", access.cert);
    read_path("key", access.key);
    read("tls", access.tls, parse_truth);
    const std::vector ways{access.user + access.password_file, access.token_file, access.creds,
                           access.nkey};
    if (std::ranges::count_if(ways, [](const std::string& way) { return !way.empty(); }) > 1) {
      throw refuse("user=, token_file=, creds= and nkey= each say who it is. Give one of them.");
    }
    return access;
  }

  std::string where_;
  PathOptions* split_;
  std::string folder_;
};

}  // namespace

ReaderOptions take_nats_input(PathOptions& split, const std::string& folder) {
  UrlParser parser(split.path, split, folder);
  ReaderOptions options{parser.place()};
  const std::string start = take_option(split, "start").value_or("first");
  if (const auto position = feeds::nats::Position::parse(start)) {
    options.position = *position;
  } else if (start == "oldest" || start == "now") {
    options.start = start == "now" ? ReaderOptions::Start::now : ReaderOptions::Start::oldest;
  } else {
    throw parser.refuse(fmt::format(
        "start=: '{}' is not first, oldest, now, a message's number or a position. Copy the one "
        "that the last run reported.",
        start));
  }
  parser.read_path("position", options.position_file);
  parser.read("follow", options.follows, parse_truth);
  parser.read("silence", options.silence, parse_duration);
  parser.read("foreign", options.skips_foreign, [](std::string_view flag, std::string_view text) {
    return parse_choice<bool>(flag, text, {{"fail", false}, {"skip", true}});
  });
  return options;
}

feeds::nats::SenderOptions take_nats_output(const std::string& where, PathOptions& split,
                                            const std::string& folder) {
  UrlParser parser(where, split, folder);
  feeds::nats::SenderOptions options{parser.place()};
  parser.read_count("backlog", options.backlog, std::size_t{1} << 28U);
  parser.read_count("replicas", options.replicas, 5);
  parser.read("batch", options.batch_bytes, parse_bytes);
  parser.read("age", options.batch_age, parse_duration);
  parser.read("max_age", options.max_age, parse_duration);
  if (options.batch_bytes == 0 || options.batch_age > std::chrono::seconds(1)) {
    throw parser.refuse("batch= is above 0, and age= is at most 1s. Change it.");
  }
  for (const auto& [key, value] : split.options) {
    if (key != "on_full") {
      throw parser.refuse(fmt::format(
          "there is no option {}=. The options are partitions, backlog, on_full, timeout, batch, "
          "age, stream, replicas, max_age, user, password_file, token_file, creds, nkey, tls, ca, "
          "cert and key.",
          key));
    }
  }
  return options;
}

}  // namespace tapeline::engine
