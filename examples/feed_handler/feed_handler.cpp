// feed_handler NAME ACME_ADDRESS ITCH_ADDRESS merges a protocol of its own with Nasdaq's. It
// publishes shm://NAME and records NAME.tape until it is stopped. `tapeline top NAME` shows it.

#include <csignal>
#include <cstring>
#include <iostream>
#include <string>

#include <tapeline/engine/job.hpp>

namespace {

// Acme sends these over MoldUDP64, little-endian: nanoseconds, cents, shares and then the symbol.
class AcmeDecoder final : public tapeline::FeedDecoder {
  void decode(const tapeline::FeedMessage& message) override {
    struct {
      std::int64_t time;
      std::uint32_t cents, shares;
    } head{};
    if (message.bytes().size() <= sizeof head) {
      message.reject("it is too short for a trade.");
      return;
    }
    std::memcpy(&head, message.bytes().data(), sizeof head);
    message.emit({.ts_event = head.time,
                  .price = head.cents * (tapeline::Trade::price_scale / 100),
                  .size = head.shares * tapeline::Trade::size_scale,
                  .instrument = message.instrument("ACME", message.bytes().substr(sizeof head))});
  }
};

tapeline::Progress progress;

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4) {
    throw std::invalid_argument("usage: feed_handler NAME udp://HOST:PORT udp://HOST:PORT");
  }
  const std::string name = arguments[1];
  tapeline::Job job;
  job.protocol({"acme", [] { return std::make_unique<AcmeDecoder>(); }});
  job.input(arguments[2] + std::string(",feed=acme"));
  job.input(arguments[3] + std::string(",feed=itch,venue=XNAS"));
  job.output("shm://" + name).output(name + ".tape").set("name", name);

  progress.say = [](const tapeline::Diagnostic& news) { std::cerr << news.text() << '\n'; };
  static_cast<void>(std::signal(SIGINT, [](int /*signal*/) { progress.stop = true; }));
  const tapeline::Report report = job.run(progress);
  for (const tapeline::Diagnostic& loss : report.losses) {
    progress.say(loss);
  }
  return report.losses.empty() ? 0 : 3;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
