#include "feeds/wire/recovery/shared_session.hpp"

#include <algorithm>

#include "feeds/io/input/clock.hpp"

namespace tapeline::feeds {

std::shared_ptr<SharedSession> SharedSession::with(const ServerAddress& server,
                                                   MakeRequestSession make, const Login& login,
                                                   Teller teller) {
  static std::mutex mutex;
  static std::map<Address, std::map<Login, std::weak_ptr<SharedSession>>> sessions;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<SharedSession>& known = sessions[server.address][login];
  std::shared_ptr<SharedSession> session = known.lock();
  if (!session) {
    known = session = std::make_shared<SharedSession>(server, make(login), std::move(teller));
  }
  return session;
}

SharedSession::SharedSession(const ServerAddress& server, std::unique_ptr<RequestSession> session,
                             Teller teller)
    : server_(server), session_(std::move(session)), teller_(std::move(teller)) {
  thread_.start([this] { connect_once(); });
}

bool SharedSession::is_barred(const ServiceRequest& request) const {
  const std::scoped_lock lock(mutex_);
  return session_->is_barred(request, utc_now());
}

void SharedSession::connect_once() {
  using namespace std::chrono_literals;
  if (is_refused_) {
    thread_.wait({requests_.arrival()});
    lose_requests();
    return;
  }
  std::optional<ColdClock::time_point> connected;
  try {
    TcpConnection connection(thread_, server_);
    connected = ColdClock::now();
    converse(connection);
  } catch (const ServiceFault& fault) {
    teller_.tell(fault.what());
    is_refused_ = fault.is_final();
  }
  lose_requests();
  if (!connected) {
    thread_.wait({}, from_now(100ms));
    thread_.wait({requests_.arrival()}, from_now(5s));
    return;
  }
  // A venue may lock out a client that connects 100 times in a day.
  constexpr std::chrono::seconds longest_pause = 30min;
  pause_ = ColdClock::now() - *connected > longest_pause
               ? 1s
               : std::clamp<std::chrono::seconds>(2 * pause_, 1s, longest_pause);
  for (const auto until = from_now(pause_); thread_.wait({requests_.arrival()}, until);) {
    lose_requests();
  }
}

void SharedSession::lose_requests() noexcept {
  requests_.discard_all();
  ++losses_;
}

void SharedSession::converse(TcpConnection& connection) {
  std::unique_lock lock(mutex_);
  session_->on_connect();
  const std::string greeting = session_->greeting();
  const std::string heartbeat = session_->heartbeat();
  std::size_t owed = session_->unacknowledged();
  lock.unlock();
  constexpr ColdClock::time_point no_limit = ColdClock::time_point::max();
  ColdClock::time_point heartbeat_due = no_limit;
  const auto send = [&](std::string_view bytes) {
    connection.send(bytes);
    heartbeat_due = heartbeat.empty() ? no_limit : from_now(std::chrono::seconds(1));
  };
  for (send(greeting);;) {
    thread_.wait({connection.arrival(), requests_.arrival()},
                 std::min(heartbeat_due, owed > 0 ? connection.due() : no_limit));
    connection.take_in();
    RequestSession::Output output;
    lock.lock();
    for (std::size_t used = 1; used > 0;) {
      used = session_->receive(connection.unread(), utc_now(), output);
      static_cast<void>(connection.read(used));
    }
    if (owed == 0 || session_->unacknowledged() < owed) {
      connection.renew();
    }
    while (const std::optional<ServiceRequest> request = requests_.take()) {
      session_->ask(*request, utc_now(), output);
    }
    owed = session_->unacknowledged();
    lock.unlock();
    std::ranges::for_each(output.news, [this](const std::string& news) { teller_.tell(news); });
    if (owed > 0 && ColdClock::now() >= connection.due()) {
      throw server_has_hung();
    }
    if (!output.bytes.empty() || ColdClock::now() >= heartbeat_due) {
      send(output.bytes.empty() ? heartbeat : output.bytes);
    }
  }
}

}  // namespace tapeline::feeds
