#include "engine/live/metrics_server.hpp"

#include <atomic>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <httplib.h>

#include "feeds/io/bytes/utf8.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::engine {
namespace {

std::string as_label(std::string_view text) {
  std::string label;
  for (const char letter : feeds::as_utf8(text)) {
    label.append(letter == '\\' || letter == '"' || letter == '\n' ? 1 : 0, '\\')
        .push_back(letter == '\n' ? 'n' : letter);
  }
  return label;
}

// Prometheus sets `job` itself, so the run's name is `run`.
std::string prometheus_text(const Snapshot& snapshot) {
  const std::set<std::string_view> gauges{
      "up", "queued", "unacknowledged", "waited_on", "longest_held_ns", "learned_hold_ns", "cpu"};
  std::map<std::string, std::string> families;
  for (const Sample& sample : snapshot.samples) {
    const bool is_gauge = gauges.contains(sample.name);
    const bool is_time = sample.name.ends_with("_ns");
    const std::string name =
        fmt::format("tapeline_{}_{}{}{}", sample.kind,
                    sample.name.substr(0, sample.name.size() - (is_time ? 3 : 0)),
                    is_time ? "_seconds" : "", is_gauge ? "" : "_total");
    families.try_emplace(name, fmt::format("# TYPE {} {}\n", name, is_gauge ? "gauge" : "counter"))
        .first->second +=
        fmt::format("{}{{run=\"{}\",{}=\"{}\"}} {}\n", name, as_label(snapshot.job), sample.kind,
                    as_label(sample.subject),
                    is_time ? fmt::format("{}", static_cast<double>(sample.value) / 1e9)
                            : std::to_string(sample.value));
  }
  std::string text;
  for (const auto& [name, family] : families) {
    text += family;
  }
  return text;
}

}  // namespace

feeds::FeedError cannot_serve_at(const feeds::Address& address) {
  return feeds::FeedError{fmt::format(
      "<<metrics>> {}: cannot listen there. Give a free port, on an address of this host.",
      address.text())};
}

struct MetricsServer::State {
  httplib::Server server;
  std::atomic<bool> has_ended{false};
  std::thread thread;
};

MetricsServer::MetricsServer(feeds::Address address, std::function<Snapshot()> read)
    : address_(address), state_(std::make_unique<State>()) {
  httplib::Server& server = state_->server;
  server.new_task_queue = [] { return std::make_unique<httplib::ThreadPool>(2).release(); };
  // The library would share the port with another run, and the scraper get either's figures.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  server.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(1);
  server.set_payload_max_length(0);
  server.Get(
      "/metrics", [read = std::move(read)](const auto& /*request*/, httplib::Response& response) {
        response.set_content(prometheus_text(read()), "text/plain; version=0.0.4; charset=utf-8");
      });
  const std::string text = address.text();
  const std::size_t bracket = address.is_ipv4() ? 0 : 1;
  const std::string host = text.substr(bracket, text.rfind(':') - (2 * bracket));
  const int port = address.port == 0 ? server.bind_to_any_port(host) : address.port;
  if (port < 0 || (address.port != 0 && !server.bind_to_port(host, port))) {
    throw cannot_serve_at(address);
  }
  address_.port = static_cast<std::uint16_t>(port);
  state_->thread = std::thread([state = state_.get()] {
    state->server.listen_after_bind();
    state->has_ended = true;
  });
  // Until then, stop() would do nothing.
  while (!server.is_running() && !state_->has_ended) {
    std::this_thread::yield();
  }
}

MetricsServer::~MetricsServer() {
  state_->server.stop();
  state_->thread.join();
}

}  // namespace tapeline::engine
