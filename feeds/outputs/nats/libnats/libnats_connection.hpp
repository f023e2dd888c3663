#pragma once

#include <memory>
#include <string>

#include <nats/nats.h>

#include "feeds/outputs/nats/options.hpp"

namespace tapeline::feeds::nats {

template <auto destroy>
struct DestroyWith {
  void operator()(auto* object) const noexcept { destroy(object); }
};
template <class T, auto destroy>
using Owned = std::unique_ptr<T, DestroyWith<destroy>>;

/// Lends a C function the place for its result, which `owner` takes at the end of the expression.
template <class Owner>
class Into {
 public:
  explicit Into(Owner& owner) noexcept : owner_(&owner) {}
  Into(const Into&) = delete;
  Into& operator=(const Into&) = delete;
  ~Into() { owner_->reset(result_); }

  [[nodiscard]] typename Owner::pointer* get() noexcept { return &result_; }

 private:
  Owner* owner_;
  typename Owner::pointer result_ = nullptr;
};

using Connection = Owned<natsConnection, natsConnection_Destroy>;

/// It moves by itself to any server that is named or that the cluster tells of. Secrets are read
/// here and go only to the library. Throws FeedError.
[[nodiscard]] Connection open_connection(const Place& place);

/// The library's words for this thread's last failure, without its own file and line.
[[nodiscard]] std::string last_failure(natsStatus status);

}  // namespace tapeline::feeds::nats
