#pragma once

#include <functional>
#include <memory>

#include <tapeline/engine/watch.hpp>
#include <tapeline/feeds/address.hpp>
#include <tapeline/feeds/errors.hpp>

namespace tapeline::engine {

[[nodiscard]] feeds::FeedError cannot_serve_at(const feeds::Address& address);

/// Serves /metrics in Prometheus's text format, from threads of its own.
class MetricsServer {
 public:
  /// A port of 0 takes a free one. Throws feeds::FeedError.
  MetricsServer(feeds::Address address, std::function<Snapshot()> read);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  ~MetricsServer();

  [[nodiscard]] const feeds::Address& address() const noexcept { return address_; }

 private:
  struct State;
  feeds::Address address_;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::engine
